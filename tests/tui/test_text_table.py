"""Tables as plain text."""

from rich.cells import cell_len

from prepablate_tui.rows import aligned
from prepablate_tui.text_table import TextColumn, table_lines


def test_text_stays_text_and_lines_up_however_many_rows():
    names = ["[bold]x[/]", ":smile:", "日本語", "a\x1b[2J\nb", "", " x", "a\u2028b"] * 70
    title, rule, *lines = aligned(["[/]", "n"], [(name, n) for n, name in enumerate(names)])
    assert (title.split(), rule.split()) == (["[/]", "n"], ["─" * 11, "───"])
    assert [line[:-3].rstrip() for line in lines[:6]] == [*names[:3], r"a\x1b[2J\nb", "", " x"]
    assert [int(line[-3:]) for line in lines] == list(range(490))
    assert {cell_len(line) for line in lines} == {16}


def test_a_narrowed_column_wraps_and_loses_nothing():
    sets = TextColumn("The sets kept", ["a", "[b], cd, efghijklmnop", "q"])
    sets.width = 8
    assert list(table_lines([TextColumn("N", ["1", "3", "1"], right=True), sets])) == [
        "   The sets",
        "N  kept",
        "─  ────────",
        "1  a",
        "3  [b], cd,",
        "   efghijkl",
        "   mnop",
        "1  q",
    ]
