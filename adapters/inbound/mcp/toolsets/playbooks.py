"""The playbook tools."""

from pydantic import Field

from waypost.adapters.bootstrap import App
from waypost.adapters.inbound.mcp.tool import Arguments, Present, RequestId, Tool, Toolset
from waypost.domain.core.vocabulary import Mode, Result

_CONTEXT = "Names of context that you have, and of skip conditions that hold."


class GetAvailableWorkflows(Arguments):
    task_description: str = ""
    category: str = ""


class SelectWorkflow(Arguments):
    workflow_id: str
    task: str = Field("", description="The work, in words that let someone else pick it up.")
    available_context: list[str] = Field([], description=_CONTEXT)
    mcp_servers: list[str] | None = Field(None, description="Your other MCP servers.")
    strict: bool = Field(False, description="Skip any step that lacks required context.")
    mode: Mode | None = Field(None, description="Can only tighten the project's mode.")
    request_id: RequestId = None


class GetNextStep(Arguments):
    run_id: str | None = None
    workflow_id: str | None = Field(None, description="In place of run_id: your last run of it.")
    current_step: int = Field(ge=0, description="0 at first, then the last reply's next_step.")
    available_context: list[str] = Field([], description=_CONTEXT)
    result: Result = Field("passed", description="How the current step went.")
    note: str = Field("", description="What you did or found in it.")
    request_id: RequestId = None


class SkipStep(Arguments):
    run_id: str
    reason: str
    request_id: RequestId = None


def toolset(app: App, present: Present) -> Toolset | None:
    playbooks = present.of("playbook")
    if not playbooks:
        return None
    return Toolset(
        [
            Tool(
                "get_available_workflows",
                "Find the playbook for a task, best first. With no task, list them all.",
                GetAvailableWorkflows,
                lambda call, given: call.app.playbooks.available(**dict(given)),
                read_only=True,
            ),
            Tool(
                "select_workflow",
                "Start a run of a playbook and get its plan. Then call get_next_step.",
                SelectWorkflow,
                lambda call, given: call.app.playbooks.select(**dict(given)),
            ),
            Tool(
                "get_next_step",
                "Close the current step and get the next one, with its prompt. "
                "Call it only once the step is really done.",
                GetNextStep,
                lambda call, given: call.app.playbooks.next_step(**dict(given)),
            ),
            Tool(
                "skip_step",
                "Pass over the current step, saying why, and get the next one.",
                SkipStep,
                lambda call, given: call.app.playbooks.skip_step(**dict(given)),
            ),
        ],
        "When a task fits a playbook, call select_workflow and then get_next_step until it ends.",
        playbooks,
    )
