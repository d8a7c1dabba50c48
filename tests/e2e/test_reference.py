import re

import pytest

from tests.fixtures.project import ROOT
from tests.reference import PAGES, commands, topics

MANUAL = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]


@pytest.mark.parametrize("name", PAGES)
def test_a_reference_page_matches_the_code(name):
    assert (ROOT / name).read_text("utf-8") == PAGES[name](), "run: python -m tests.reference"


def test_no_two_events_share_a_name():
    names = [event.__name__ for named in topics().values() for event in named.values()]
    assert sorted(names) == sorted(set(names))


def test_every_link_leads_somewhere_and_the_readme_lists_every_page():
    for page in MANUAL:
        for target in re.findall(r"\]\((?!\w+:|#)([^)#]+)", page.read_text("utf-8")):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
    readme = (ROOT / "README.md").read_text("utf-8")
    assert [
        page.name for page in ROOT.glob("docs/*.md") if f"(docs/{page.name})" not in readme
    ] == []


def test_the_contents_list_every_page():
    docs = ROOT / "docs"
    contents = (docs / "README.md").read_text("utf-8")
    pages = {page.relative_to(docs).as_posix() for page in docs.rglob("*.md")} - {"README.md"}
    assert [page for page in sorted(pages) if f"({page})" not in contents] == []


def test_every_link_to_a_section_finds_its_heading():
    def anchors(page):
        headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.M)
        return {re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings}

    links = [
        (page, target, anchor)
        for page in [*MANUAL, *ROOT.glob("docs/formats/*.md")]
        for target, anchor in re.findall(r"\]\(([\w./-]*)#([^)]+)\)", page.read_text("utf-8"))
    ]
    assert len(links) > 50
    assert [
        f"{page.name} links to {target}#{anchor}"
        for page, target, anchor in links
        if anchor not in anchors(page.parent / target if target else page)
    ] == []


def test_every_source_path_in_the_manual_exists():
    path = r"`((?:adapters|api|application|domain|projections|tests)/[\w/.-]*)`"
    named = {found for page in MANUAL for found in re.findall(path, page.read_text("utf-8"))}
    assert len(named) > 30
    assert [found for found in sorted(named) if not (ROOT / found).exists()] == []


def test_every_command_line_in_the_manual_uses_real_flags():
    flags = {
        path: {flag for p in command.params for flag in (*p.opts, *p.secondary_opts)}
        for path, command in commands()
    }
    checked = 0
    for page in MANUAL:
        for line in re.findall(
            r"(?:`|\$ |^|uv run )(waypost [a-z][^`\n|#]*)", page.read_text("utf-8"), re.M
        ):
            if path := next((path for path in flags if f"{line} ".startswith(f"{path} ")), None):
                assert set(re.findall(r" (--[a-z-]+)", line)) <= flags[path], f"{page.name}: {line}"
                checked += 1
    assert checked > 50
