"""A study's answer as text for `print`, and as HTML for a notebook."""

import textwrap
from collections.abc import Iterator, Sequence
from html import escape

from prepablate_engine.analysis.answer import answers, as_lines
from prepablate_engine.analysis.scope import Scope
from prepablate_engine.wording import QUOTED, listed, significant
from prepablate_store.reader import Row

MOST_ROWS = 15
TEXT_WIDTH = 100
PLOT_WIDTH, ROW_HEIGHT, DOT_RADIUS = 240, 16, 4
COLOURS = {"needed": "#d55e00", "replaceable": "#0072b2", "no evidence": "#8a909a"}
LEFT = ' style="text-align:left"'


def as_text(scope: Scope) -> str:
    lines = [_title(scope)]
    for paragraph in as_lines(answers(scope)):
        lines += textwrap.wrap(_printable(paragraph), TEXT_WIDTH, subsequent_indent="  ")
    for grouping in scope.groupings:
        if rows := _sets(scope, grouping):
            table = [[*map(_printable, cells)] for cells in _table(scope, rows)]
            widths = [max(map(len, column)) for column in zip(*table, strict=True)]
            lines += ["", *("  ".join(map(str.ljust, cells, widths)).rstrip() for cells in table)]
            lines += _the_rest(rows)
    return "\n".join(lines)


def as_html(scope: Scope) -> str:
    """Notebooks strip style sheets, and typeset whatever stands between dollar signs."""
    parts = [f"<h4>{escape(_title(scope))}</h4>"]
    for answer in answers(scope):
        parts.append(answer.heading and f"<h5>{escape(answer.heading)}</h5>")
        parts += [QUOTED.sub(r"<b>\1</b>", f"<p>{escape(p)}</p>") for p in answer.paragraphs]
        if answer.grouping and (rows := _sets(scope, answer.grouping)):
            parts += _html_table(scope, answer.grouping, rows)
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def _title(scope: Scope) -> str:
    return f"Study {scope.study.study!r}: {scope.study.status}"


def _printable(text: str) -> str:
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def _sets(scope: Scope, grouping: str) -> list[Row]:
    """The verdicts or, until there are any, the ranking under the same keys."""
    return scope.rows("verdicts", grouping) or [
        row | {"score_change": row["loo_score_change"], "only_score": row["oo_score"]}
        for row in scope.rows("ranking", grouping)
    ]


def _table(scope: Scope, rows: Sequence[Row]) -> list[tuple[str, ...]]:
    """The header and the first rows, without the columns that are empty."""

    def scores(key: str, sign: str = "") -> list[str]:
        def text(value: float) -> str:
            return significant(value, sign) if scope.metric.has_units else f"{value:{sign}z.4f}"

        return ["" if row[key] is None else text(row[key]) for row in shown]

    shown = rows[:MOST_ROWS]
    columns = {
        "Set": [row["feature_set"] for row in shown],
        "Verdict": [row.get("verdict", "") for row in shown],
        "Keep": ["yes" if row.get("kept") else "" for row in shown],
        "Mean rank": [f"{row['mean_rank']:.1f}" if "mean_rank" in row else "" for row in shown],
        "Change without it": scores("score_change", "+"),
        "Alone": scores("only_score"),
        "Stand-ins": [listed(row.get("stand_ins", ()), 3) for row in shown],
        "Description": [row["description"] or "" for row in shown],
    }
    filled = ([title, *cells] for title, cells in columns.items() if any(cells))
    return list(zip(*filled, strict=True))


def _the_rest(rows: Sequence[Row]) -> list[str]:
    frame = "verdicts" if "verdict" in rows[0] else "ranking"
    return [f"These are {MOST_ROWS} of {len(rows):,} sets. For all: .{frame}"] * bool(
        rows[MOST_ROWS:]
    )


def _html_table(scope: Scope, grouping: str, rows: Sequence[Row]) -> Iterator[str]:
    header, *body = _table(scope, rows)
    [everything] = scope.rows("kept_subset", grouping) or scope.rows("baselines", grouping)
    plot = [*_plot(rows[:MOST_ROWS], everything["reference_score"])]
    yield "<table><tr>"
    yield from (f"<th{LEFT}>{title}</th>" for title in (*header, "○ alone ● without it │ all sets"))
    for cells, drawing in zip(body, plot, strict=True):
        yield "</tr><tr>"
        yield from (f"<td{LEFT}>{cell}</td>" for cell in (*map(escape, cells), drawing))
    yield "</tr></table>"
    yield f"<p>{' '.join([f'Scores are in {escape(scope.measure)}.', *_the_rest(rows)])}</p>"


def _plot(rows: Sequence[Row], everything: float) -> Iterator[str]:
    """A strip for each row, all on one scale. It needs no plotting library."""

    def dots(row: Row) -> list[tuple[float, bool]]:
        change = row["score_change"]
        return [
            (row["only_score"], False),
            *([] if change is None else [(everything + change, True)]),
        ]

    scores = [everything, *(score for row in rows for score, _ in dots(row))]
    low, span = min(scores), max(scores) - min(scores) or 1

    def x(score: float) -> str:
        return f"{2 * DOT_RADIUS + (score - low) / span * (PLOT_WIDTH - 4 * DOT_RADIUS):.1f}"

    for row in rows:
        colour = COLOURS.get(row.get("verdict", ""), COLOURS["replaceable"])
        circles = "".join(
            f'<circle cx="{x(score)}" cy="{ROW_HEIGHT / 2}" r="{DOT_RADIUS}" stroke="{colour}" '
            f'fill="{colour if is_filled else "none"}"/>'
            for score, is_filled in dots(row)
        )
        rule = f'<path d="M{x(everything)} 0v{ROW_HEIGHT}" stroke="currentColor"/>'
        yield f'<svg width="{PLOT_WIDTH}" height="{ROW_HEIGHT}">{rule}{circles}</svg>'
