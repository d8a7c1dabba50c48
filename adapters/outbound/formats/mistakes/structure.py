"""Mistakes in how steps are named and joined."""

from collections.abc import Iterator
from graphlib import CycleError

from waypost.adapters.outbound.formats.mistakes.layout import Placed
from waypost.adapters.outbound.formats.mistakes.mistake import Mistake, error, warning
from waypost.adapters.outbound.formats.shapes import suggestion
from waypost.domain.expressions.values import shortened
from waypost.domain.workflow.steps import End, Use


def names(own: list[Placed], allow_brackets: bool) -> Iterator[Mistake]:
    taken = {each.step.name for each in own}
    for each in own:
        step = each.step
        used = [e.step.name for e in each.walk()] if isinstance(step.action, Use) else []
        bracketed = [name for name in (step.name, *used) if "[" in name or "]" in name]
        if bracketed and not allow_brackets:
            why = "Those number the items of a loop, so use ( ) or a hyphen."
            yield error(f"The step id '{bracketed[0]}' holds a bracket. {why}", step.name, "id")
        if twice := taken.intersection(used):
            message = f"'{min(twice)}' names another step too. Rename one of them."
            yield error(f"The used playbook's step {message}", step.name, "uses")
        taken.update(used)


def cycles(root: Placed, own: list[Placed]) -> Iterator[Mistake]:
    for group in (root, *own):
        try:
            _ = group.children and group.order
        except CycleError as found:
            ring = [group.children[slot].step for slot in reversed(found.args[1])]
            chain = shortened(" needs ".join(step.name for step in ring), 300)
            implied = next((step.name for step in ring if step.after is None), None)
            advice = (
                f"A step needs the one before it by default, so give '{implied}' its own `needs`."
                if implied
                else "To go back, write `until` or an `on_failure` route."
            )
            first = next(c.step for c in group.children if c.step.after and c.step in ring)
            yield error(f"`needs` makes a cycle: {chain}. {advice}", first.name, "needs")


def needs(each: Placed, named: dict[str, Placed]) -> Iterator[Mistake]:
    assert each.parent
    for name in each.step.after or ():
        if name in each.parent.slots:
            continue
        if name not in named:
            listed = f" Write a list, as in [{name}]." * ("," in name)
            why = f"is no step.{listed or suggestion(name, each.parent.slots)}"
        else:
            depth, theirs = len(each.shared_with(named[name])), named[name].lineage
            why = "is no sibling of it."
            if depth < min(len(theirs), len(each.lineage)):
                mine, other = each.lineage[depth].step.name, theirs[depth].step.name
                why += f" Let '{mine}' need '{other}'."
        yield error(f"'{each.step.name}' needs '{name}', which {why}", each.step.name, "needs")


def routes(each: Placed, named: dict[str, Placed]) -> Iterator[Mistake]:
    step, lists = each.step, each.lineage[:-1]
    for n, route in enumerate(step.routes):
        where = (step.name, "on_failure", n, "goto")
        if n and not step.routes[n - 1].when:
            yield warning("This route is never taken: the one before it has no `when`.", *where)
        if any(route.goto in group.slots for group in lists):
            continue
        if route.goto in named:
            holder = [e for e in named[route.goto].lineage if e.parent in lists][-1].step.name
            why = (
                f"is inside '{holder}'. A route leads to a sibling or to a step of an enclosing "
                f"list, such as '{holder}'."
            )
        else:
            known = (name for group in reversed(lists) for name in group.slots)
            advice = suggestion(route.goto, known) or " Name a step, or write `stop` or `continue`."
            why = f"is no step.{advice}"
        yield error(f"on_failure goes to '{route.goto}', which {why}", *where)


def unreachable(own: list[Placed]) -> Iterator[Mistake]:
    """Report a step that directly follows an unconditional `finish`."""
    targets = {route.goto for each in own for route in each.step.routes}
    for each in own:
        step = each.step
        is_sure = step.required and not (step.when or step.for_each or step.skip_flags)
        if isinstance(step.action, End) and is_sure and each.parent:
            later = each.parent.children[each.slot + 1 :]
            is_jumped = any(other.step.name in targets for other in later)
            if later and each.slot in later[0].needs and not is_jumped:
                message = f"'{later[0].step.name}' is never reached. Give '{step.name}' a `when`."
                yield warning(message, step.name, "finish")
