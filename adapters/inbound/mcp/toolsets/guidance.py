"""The catalog tools."""

from pydantic import Field

from waypost.adapters.bootstrap import App
from waypost.adapters.inbound.mcp.tool import Arguments, Present, RequestId, Tool, Toolset
from waypost.domain.core.vocabulary import Mode, Result


class StartGuidedRun(Arguments):
    catalog: str
    task: str = Field(description="The work, in words that let someone else pick it up.")
    mode: Mode | None = Field(None, description="Can only tighten the project's mode.")
    request_id: RequestId = None


class ReportAction(Arguments):
    run_id: str
    action_type: str = Field(description="The kind of step that you just took.")
    tool: str = Field("", description="The tool that it used, if any.")
    result: Result = "passed"
    note: str = Field("", description="What you did or found.")
    cost_usd: float | None = Field(None, ge=0)
    duration_ms: float | None = Field(None, ge=0)
    is_done: bool = Field(False, description="True ends the run.")
    request_id: RequestId = None


def toolset(app: App, present: Present) -> Toolset | None:
    catalogs = present.of("catalog")
    if not catalogs:
        return None
    return Toolset(
        [
            Tool(
                "start_guided_run",
                "Start work that has no fixed order, and get the catalog's action types.",
                StartGuidedRun,
                lambda call, given: call.app.guidance.start(**dict(given)),
            ),
            Tool(
                "report_action",
                "Record the step that you just took, and learn what usually comes next.",
                ReportAction,
                lambda call, given: call.app.guidance.report(**dict(given)),
            ),
        ],
        "When a task fits a catalog, call start_guided_run, then report_action after each step.",
        catalogs,
    )
