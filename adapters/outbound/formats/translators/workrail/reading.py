"""A WorkRail workflow as a playbook, with the routines that it calls."""

from waypost.adapters.outbound.formats.document import Place
from waypost.adapters.outbound.formats.expressions import building as b
from waypost.adapters.outbound.formats.expressions.writing import template
from waypost.adapters.outbound.formats.translation.draft import Draft, Marked, playbook
from waypost.adapters.outbound.formats.translators.workrail.outputs import ask_for_names
from waypost.adapters.outbound.formats.translators.workrail.prompts import preamble
from waypost.adapters.outbound.formats.translators.workrail.routines import Routines
from waypost.adapters.outbound.formats.translators.workrail.scope import Run, Scope
from waypost.adapters.outbound.formats.translators.workrail.steps import Steps, parsed
from waypost.domain.expressions.tree import path_to


def translate(draft: Draft) -> Marked:
    def workflow(files: tuple[Place, ...], given: list[str]) -> Marked:
        """Translate a workflow. Each name that it reads becomes an optional input, as initial
        context."""
        top, run = files[-1], Run(draft)
        scope = Scope(run, file := parsed(top, draft), files)
        steps = translator.of_file(scope)
        context = b.text(*(b.text(f"\n- {name}: ", path_to("inputs", name)) for name in given))
        opening = b.paragraphs(
            *preamble(scope, top), b.text("## Context", context) if given else ""
        )
        for step, _ in run.setters if opening.parts else ():
            draft.change(step, prompt=f"{step['prompt']}\n\n{template(opening)}")
            if "when" not in step:  # a step with a condition may not be the first one taken
                break
        ask_for_names(run)
        inputs = {name: {"default": None} for name in (*given, *run.reads)}
        return playbook(top, file.name, file.description, inputs, steps=steps)

    translator = Steps(Routines(draft), workflow)
    return workflow((draft.document.origin(),), [])
