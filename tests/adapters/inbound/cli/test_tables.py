from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from waypost.adapters.inbound.cli.tables import lay_out

HEADINGS = ["Step", ">Times", "Note"]


def test_columns_line_up_by_the_room_that_characters_take():
    assert lay_out(HEADINGS, [["修理", "12", "Two\nlines"], ["review", "1", "-"]], 80) == [
        "Step    Times  Note",
        "────────────────────",
        "修理       12  Two",
        "               lines",
        "review      1  -",
    ]


def test_the_widest_column_wraps_first_and_between_words():
    assert lay_out(HEADINGS, [["reproduce", "1", "The cookie lacked SameSite=Lax."]], 28) == [
        "Step       Times  Note",
        "────────────────────────────",
        "reproduce      1  The cookie",
        "                  lacked",
        "                  SameSite=L",
        "                  ax.",
    ]


@given(st.lists(st.text("ab 修\t\n", max_size=60), min_size=3, max_size=3), st.integers(20, 100))
def test_a_table_fits_the_width_and_loses_no_character(row, width):
    lines = lay_out(["1", ">2", "3"], [row], width)
    assert max(map(cell_len, lines)) <= width
    assert sorted("".join("".join(lines[2:]).split())) == sorted("".join("".join(row).split()))
