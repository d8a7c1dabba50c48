"""Every check of a workflow's parsed form."""

from collections.abc import Iterator

from waypost.adapters.outbound.formats.mistakes import risks, structure
from waypost.adapters.outbound.formats.mistakes.clashes import clashes
from waypost.adapters.outbound.formats.mistakes.commands import variables
from waypost.adapters.outbound.formats.mistakes.layout import Placed
from waypost.adapters.outbound.formats.mistakes.mistake import Mistake
from waypost.adapters.outbound.formats.mistakes.references import References
from waypost.adapters.outbound.formats.mistakes.schemas import given_inputs, schemas_in
from waypost.domain.workflow.process import Process


def mistakes_in(process: Process, allow_brackets: bool = False) -> Iterator[Mistake]:
    """Yield a workflow's mistakes. A used playbook's steps are checked with that playbook
    instead."""
    root = Placed.root(process.steps)
    own = list(root.walk(into_used=False))
    named = {each.step.name: each for each in root.walk()}
    yield from structure.names(own, allow_brackets)
    yield from schemas_in(process, own)
    disorder = [m for each in own for m in structure.needs(each, named)]
    disorder += structure.cycles(root, own)
    yield from disorder
    references = References(process, named, is_ordered=not disorder)
    for each in own:
        yield from structure.routes(each, named)
        yield from clashes(each.step)
        yield from variables(each.step, process.inputs)
        yield from given_inputs(each.step)
        yield from references.mistakes_of(each)
    yield from risks.conditional_guards(own, named)
    yield from risks.unheeded_refusals(own)
    if not disorder:
        yield from structure.unreachable(own)
        yield from risks.jumps(own, named)
        yield from risks.early_ends(root, own)
        yield from risks.parallel_writers(root, own)
