"""The pages on scenarios and expressions say what happens."""

from tests.e2e.test_doc_examples import blocks


def test_the_scenarios_page_shows_what_the_commands_print(place):
    book, scenarios = blocks(page := "docs/scenarios.md", "yaml")
    place.define("change.yml", book)
    assert "Name a file of scenarios" in place.cli("test", code=2).stderr
    place.define("../scenarios/change.yml", scenarios)
    assert ["$ waypost test\n" + place.cli("test").stdout] == blocks(page, "console")
    assert [place.cli("graph", "change").stdout] == blocks(page, "mermaid")
