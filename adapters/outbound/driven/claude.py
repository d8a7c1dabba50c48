"""Claude Code, through `claude --print` and the result that it prints."""

from waypost.adapters.outbound.driven.command_agent import Reader
from waypost.adapters.outbound.driven.launch import Launch
from waypost.adapters.outbound.llm.claude_output import read_result, usage_of
from waypost.adapters.outbound.processes.command import Completed
from waypost.application.driving.agents import Assignment, Permissions, Refusal, Turn
from waypost.application.guidance.provider import ProviderError
from waypost.domain.core.events import Cost

_EDITS = ("Edit", "Write", "NotebookEdit")
_LIMITS = ("error_max_turns", "error_max_budget_usd")


def launch(assignment: Assignment) -> Launch:
    line = ["claude", "--print", "--output-format", "json", "--add-dir", assignment.run_dir]
    line += ["--permission-mode", "acceptEdits"] if assignment.may_edit else []
    line += ["--allowedTools", "Bash"] if assignment.may_run else []
    denied = [*(() if assignment.may_edit else _EDITS), *(() if assignment.may_run else ["Bash"])]
    line += ["--disallowedTools", ",".join(denied)] if denied else []
    # With CLAUDECODE set, the program assumes that it is nested and refuses to start.
    return Launch(line, {"CLAUDECODE": None})


class ClaudeReader(Reader):
    def line(self, line: bytes) -> None:
        """Ignore the line, since Claude Code prints nothing until it ends."""

    def turn(self, completed: Completed) -> Turn:
        code = completed.exit_code
        try:
            reply, problem = read_result(code, completed.stdout.data, completed.stderr.data)
        except ProviderError as error:
            return Turn("fault", error.message)
        used = usage_of(reply, 0)
        cost = Cost(used.cost_usd, used.input_tokens, used.output_tokens)
        spent = None if cost == Cost() else cost
        if reply.stop_reason in ("refusal", "max_tokens") or reply.subtype in _LIMITS:
            return Turn("failed", problem or "The answer was cut off.", cost=spent)
        if code or reply.is_error or reply.subtype != "success":
            return Turn("fault", problem, cost=spent)
        refusals = (
            Refusal(
                f"{denial.tool_name} {denial.tool_input.get('file_path', '')}".strip(),
                "Claude Code did not permit it",
                denial.tool_name in _EDITS,
            )
            for denial in reply.permission_denials
        )
        return Turn("answered", (reply.result or "").strip(), tuple(refusals), spent)

    @staticmethod
    def caveat(permissions: Permissions) -> str:
        return ""
