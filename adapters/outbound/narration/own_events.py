"""Words for the events that belong to one aggregate. A sealed value is never among them."""

from waypost.application.wording import duration
from waypost.domain.core.events import Event
from waypost.domain.dialogue import events as dialogue
from waypost.domain.expressions.values import as_json
from waypost.domain.guided import events as guided
from waypost.domain.routine import events as routine
from waypost.domain.workflow import events as workflow

Words = tuple[str, str]
"""What happened, and any text of the user's or a program's that goes with it."""

_SETTLED = {
    "held": "its condition held",
    "not_held": "its condition did not hold",
    "resend": "the caller chose to send it again",
    "skip": "the caller chose to go on without it",
}


def words_for(event: Event) -> Words:
    tellers = (_of_workflow, _of_flow, _of_place, _of_guided, _of_dialogue, _of_routine)
    return next(filter(None, (tell(event) for tell in tellers)), (type(event).__name__, ""))


def _of_workflow(event: Event) -> Words | None:
    match event:
        case workflow.PlanSet(strict, servers):
            plan = "Set the run to skip steps that lack context" if strict else "Set the plan"
            return plan, "" if servers is None else f"MCP servers: {', '.join(servers) or 'none'}"
        case workflow.ContextDeclared(names):
            return "Declared context", ", ".join(names)
        case workflow.ProjectConfirmed():
            return "The person confirmed the project", ""
        case workflow.InstructionsFetched(step):
            return f"Fetched the instructions for '{step}'", ""
        case workflow.CheckStarted(step, again=True) | workflow.KeptCheckStarted(step):
            return f"Began to check '{step}' again, as the files had changed", ""
        case workflow.KeptCheckFinished(step, _, result, output):
            return f"The kept check of '{step}' {result}", output
        case workflow.StepDeferred(step, _, note):
            return f"'{step}' waits for the kept checks", note
        case workflow.CheckStarted(step, note):
            return f"Began to check '{step}'", note
        case workflow.CheckFinished(step, "unverified", output):
            return f"The check of '{step}' was not run", output
        case workflow.CheckFinished(step, result, output):
            return f"The check of '{step}' {result}", output
        case workflow.InputsGiven(_, inputs):
            return ("Took the inputs", as_json(inputs)) if inputs else ("Took no inputs", "")
        case workflow.OutputGiven(step, _, output):
            return f"Took the output of '{step}'", "" if output is None else as_json(output)
        case workflow.GateWaived(step, _, reason):
            return f"Asked nobody to approve '{step}'", reason
    return None


def _of_flow(event: Event) -> Words | None:
    match event:
        case workflow.StepReady(step, _, feedback):
            return f"'{step}' is ready", feedback
        case workflow.GroupStarted(step, _, tuple(items)):
            return f"Began '{step}', for {len(items):,} item{'s' * (len(items) != 1)}", ""
        case workflow.GroupStarted(step, inputs=inputs):
            return f"Began '{step}'", as_json(inputs) if inputs else ""
        case workflow.GroupStopped(step, _, by):
            return f"'{by}' stopped {f'{step!r}' if step else 'the run'}", ""
        case workflow.GroupEnded(step, _, result, note):
            return f"Ended '{step}', which {result}", note
        case workflow.GroupResumed(step):
            return f"Took up {f'{step!r}' if step else 'the run'} again", ""
        case workflow.RoundStarted(step, _, number):
            return f"Began round {number:,} of '{step}'", ""
        case workflow.RouteTaken(step, _, goto):
            return f"Took the route from '{step}' to '{goto}'", ""
        case workflow.StepsReopened(step):
            return f"Reopened '{step}' and what depends on it", ""
    return None


def _of_place(event: Event) -> Words | None:
    match event:
        case workflow.BranchChosen(branch):
            return "Chose a new branch for the work", branch
        case workflow.RunMoved(folder, branch=branch):
            return f"Went on in {'its worktree' if branch else 'another checkout'}", folder
        case workflow.DriverJoined(driver):
            return "A driver took the run up", driver
        case workflow.DriverLeft(_, reason):
            return "The driver left", reason
        case workflow.WorktreeOpened(step, folder=folder):
            return f"Gave '{step}' a worktree", folder
        case workflow.MergeRequested(step, _, note):
            return f"'{step}' waits to be merged", note
        case workflow.MergeFinished(step, _, problem):
            return f"{'Could not merge' if problem else 'Merged'} the work of '{step}'", problem
    return None


def _of_guided(event: Event) -> Words | None:
    match event:
        case guided.RecommendationAdjusted(recommended):
            return "Recommended, in the light of history", ", ".join(recommended)
        case guided.ModelReplied(action_type, response=response, tool=tool):
            return f"The model chose '{action_type}'" + (tool and f" with {tool}"), response
        case guided.ToolReturned(text):
            return "The tool returned", text
    return None


def _of_dialogue(event: Event) -> Words | None:
    match event:
        case dialogue.TurnTaken(commands):
            return "Took a turn", ", ".join(commands)
        case dialogue.FlowStarted(flow):
            return f"Started the flow '{flow}'", ""
        case dialogue.FlowEnded(flow, how):
            return f"Left the flow '{flow}' ({how})", ""
        case dialogue.ConversationOpened():
            return "Opened the conversation", ""
        case dialogue.FlowQueued(flow):
            return f"Put the flow '{flow}' next in line", ""
        case dialogue.FlowResumed(flow):
            return f"Went back to the flow '{flow}'", ""
        case dialogue.Jumped(to):
            return f"Went on to '{to}'", ""
        case dialogue.SlotsCleared(slots):
            return "Cleared", ", ".join(slots)
        case dialogue.CorrectionTooLate(slot, action):
            return f"Too late to correct '{slot}', which '{action}' has used", ""
        case dialogue.HandedOff():
            return "The user asked for a person", ""
        case dialogue.SlotFilled(slot, _, source):
            return f"Filled '{slot}' from the {source}", ""
        case dialogue.SlotRejected(slot, _, validator):
            why = f"by the validator '{validator}'" if validator else "for its type"
            return f"Rejected a value for '{slot}' {why}", ""
        case dialogue.FlowRewound(slot, step):
            return f"Went back to '{step}' to correct '{slot}'", ""
        case dialogue.ConfirmationAnswered(step, affirmed):
            return f"The user said {'yes' if affirmed else 'no'} at '{step}'", ""
        case dialogue.ActionRequested(action, number, _, by):
            return f"Asked the {by} to run '{action}' (action {number})", ""
        case dialogue.ActionAnswered(number):
            return f"Action {number} returned", ""
        case dialogue.ActionFailed(number):
            return f"Action {number} failed", ""
        case dialogue.MessageSent(_, question):
            return "Asked the user a question" if question else "Told the user something", ""
        case dialogue.LimitReached(limit, value, flow):
            return f"Stopped the flow '{flow}' at the limit {limit} ({value:,})", ""
        case dialogue.CallerWarned(warning):
            return "Warned the caller", warning
    return None


def _of_routine(event: Event) -> Words | None:
    match event:
        case routine.RoutineBegun(max_loops):
            return f"Set the routine going (passes allowed: {max_loops:,})", ""
        case routine.RunTakenOver():
            return "A process began to drive the run", ""
        case routine.PassCompleted():
            return "Reached the end of the steps", ""
        case routine.LoopRepeated(loop):
            return f"Went round the {loop} loop again", ""
        case routine.LoopLeft():
            return "Left the inner loop", ""
        case routine.CommandSent(number, line):
            return f"Sent command {number}", line
        case routine.CommandAnswered(number, reply, waited_ms):
            answer = f"Command {number} came back as '{reply.status}' after {duration(waited_ms)}"
            return answer, reply.error or ""
        case routine.CheckDue(step, check):
            return f"Looked at the program's state for '{step}' ({check})", ""
        case routine.CheckMade(_, held):
            return ("The condition held", held) if held else ("No condition held", "")
        case routine.DoubtSettled(step, how):
            return f"Settled the doubt about '{step}'", _SETTLED[how]
        case routine.StepRetried(step, error):
            return f"Tried '{step}' again", error
    return None
