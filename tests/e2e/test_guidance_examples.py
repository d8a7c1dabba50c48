import shlex

from tests.e2e.test_doc_examples import blocks


def test_the_examples_of_the_catalog_engine_and_import_pages_run(place, monkeypatch):
    monkeypatch.chdir(place.folder)
    place.define("triage.yml", blocks("docs/catalogs.md", "yaml")[0])
    assert not place.open().workspace.library.survey().problems
    (place.folder / "tickets.csv").write_text(blocks("docs/importing.md", "csv")[0])
    commands = blocks("docs/importing.md", "sh")[0] + blocks("docs/priors.md", "sh")[0]
    printed = [place.cli(*shlex.split(c, comments=True)[1:]).stdout for c in commands.splitlines()]
    assert "2 runs, 5 steps" in printed[0]
    assert printed[-2] == blocks("docs/priors.md", "text")[0]
    for page in ("docs/catalogs.md", "docs/engine.md"):
        exec(blocks(page, "python")[0], {})


def test_the_manuals_csv_is_imported_by_the_columns_that_it_names(place):
    page = "docs/import-formats.md"
    (place.folder / "jobs.csv").write_text(blocks(page, "csv")[0])
    printed = place.cli(*shlex.split(blocks(page, "sh")[0])[1:]).stdout
    assert "1 run, 2 steps, from 2025-02-03" in printed
