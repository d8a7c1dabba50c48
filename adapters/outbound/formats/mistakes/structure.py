"""Mistakes in how steps are named and joined."""

from collections.abc import Iterator
from graphlib import CycleError

from waypost.adapters.outbound.formats.mistakes.layout import Placed
from waypost.adapters.outbound.formats.mistakes.mistake import Mistake, error, warning
from waypost.adapters.outbound.formats.shapes import suggestion
from waypost.domain.expressions.tree import NAMES
from waypost.domain.expressions.values import shortened
from waypost.domain.workflow.steps import Ask, Step, Use

_KEYWORDS = ("and", "or", "not", "in", "is", "if", "else", "true", "false", "none", "null")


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
            why = f"is no step.{suggestion(name, each.parent.slots)}"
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
            advice = suggestion(route.goto, known) or suggestion(route.goto, ("stop", "continue"))
            why = f"is no step.{advice}"
        yield error(f"on_failure goes to '{route.goto}', which {why}", *where)


def keys(step: Step) -> Iterator[Mistake]:
    if step.verify and step.verify.expect == "fail":
        if step.verify.keep:
            message = "`keep` cannot go with `expect: fail`: a red test is meant to turn green."
            yield error(f"{message} Keep the later check instead.", step.name, "verify", "keep")
        if not step.verify.command:
            yield error("`expect: fail` needs a `command`.", step.name, "verify", "expect")
    alias = step.alias
    is_taken = alias.lower() in _KEYWORDS or (alias in NAMES and alias != "item")
    if alias and (is_taken or not alias.isidentifier()):
        why = "It means something else." if is_taken else "Use letters, digits and `_`."
        yield error(f"'{shortened(alias)}' cannot name an item. {why}", step.name, "as")
    if isinstance(step.action, Ask) and len(set(step.action.options)) < len(step.action.options):
        yield error("An option appears twice.", step.name, "options")
