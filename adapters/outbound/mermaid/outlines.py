"""Any definition, drawn from its outline: its steps, and what is meant to follow each."""

from waypost.adapters.outbound.mermaid.chart import Chart, Form
from waypost.adapters.outbound.mermaid.stages import by_stage
from waypost.domain.core.definition import Outline
from waypost.domain.core.vocabulary import END, START, as_context


def draw_outline(outline: Outline) -> Chart:
    chart = Chart()
    boxes = {START: chart.box("start", form=Form.PILL)} if START in outline.suggested else {}
    for step in by_stage(chart, outline.stages, outline.stages.__getitem__):
        boxes[step] = chart.box(step)
    if any(END in following for following in outline.suggested.values()):
        boxes[END] = chart.box("end", form=Form.PILL)
    for step, box in boxes.items():
        usual = outline.suggested.get(step, ())
        for following in (*usual, *outline.suggested.get(as_context(step, "failed"), ())):
            if following in usual and following in boxes:
                chart.arrow(box, boxes[following])
            elif following in boxes:
                chart.arrow(box, boxes[following], "failed", dotted=True)
    return chart
