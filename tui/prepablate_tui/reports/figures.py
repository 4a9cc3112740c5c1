"""A report's figures. Each is drawn from the rows of one of its sections."""

import io
import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from prepablate_engine.extras import import_extra
from prepablate_tui.reports.model import RANK, Report, Row, Section
from prepablate_tui.rows import cell_text

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Okabe and Ito's, which stay apart for colour-blind readers.
BLUE, ORANGE, GREY = "#0072b2", "#d55e00", "#8a909a"
VERDICT_COLOURS = {"needed": ORANGE, "replaceable": BLUE, "no evidence": GREY}
MOST_SETS = 40
MOST_DATASETS = 60
LONGEST_NAME = 44
ROW_INCHES = 0.2
STYLE: dict[Any, Any] = {
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 10,
    "axes.axisbelow": True,
    "grid.color": "#e6e8ec",
    "legend.frameon": False,
    "savefig.dpi": 200,
    # A dollar sign in a set's name is no formula.
    "text.parse_math": False,
    # Publishers refuse Type 3 fonts.
    "pdf.fonttype": 42,
    "svg.fonttype": "none",
    "svg.hashsalt": "prepablate",
}
NO_DATE = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}


@dataclass(frozen=True)
class Chart:
    name: str
    """Without a suffix, for its file."""
    title: str
    section: Section
    figure: "Figure"


@contextmanager
def _style() -> Iterator[None]:
    matplotlib = import_extra("matplotlib", "plot", "Drawing figures")
    with matplotlib.rc_context(STYLE), warnings.catch_warnings():
        # A character that the font lacks shows as a box, which is plain enough to see.
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        yield


def charts(report: Report) -> Iterator[Chart]:
    for section in report.sections:
        if section.key in DRAWINGS and section.rows:
            name, draw = DRAWINGS[section.key]
            with _style():
                axes = draw(section, report)
            if axes:
                figure = axes.get_figure(root=True)
                assert figure
                name = "-".join(filter(None, [name, section.grouping]))
                yield Chart(name, axes.get_title("left"), section, figure)


def rendered(chart: Chart, format_name: str) -> bytes:
    """As svg, pdf or png. The same figure gives the same bytes."""
    out = io.BytesIO()
    with _style():
        # Laid out here, since savefig would draw the whole figure once more for that.
        if engine := chart.figure.get_layout_engine():
            engine.execute(chart.figure)
            chart.figure.set_layout_engine(None)
        chart.figure.savefig(out, format=format_name, metadata=NO_DATE.get(format_name))
    if format_name == "svg":
        # XML forbids these two characters, even escaped.
        return re.sub("[\ufffe\uffff]", "\ufffd", out.getvalue().decode()).encode()
    return out.getvalue()


def _axes(title: str, width: float, height: float) -> "Axes":
    from matplotlib.figure import Figure

    axes = Figure((width, height), layout="constrained").add_subplot()
    axes.set_title(cell_text(title))
    return axes


def _label(name: object) -> str:
    text = cell_text(name)
    return text if len(text) <= LONGEST_NAME else f"{text[: LONGEST_NAME - 1]}…"


def _set_label(row: Row) -> str:
    """A code has its plain name beside it."""
    name, description = row["feature_set"], row.get("description")
    return _label(f"{name} ({description})" if description else name)


def _set_axes(title: str, names: Sequence[str], total: int, width: float, more: float) -> "Axes":
    """With a row for each of `names`, the first at the top."""
    if len(names) < total:
        title += f" (top {len(names)} of {total:,})"
    axes = _axes(title, width + 0.07 * max(map(len, names)), more + ROW_INCHES * len(names))
    axes.set_yticks(range(len(names)), names)
    axes.tick_params(axis="y", length=0)
    axes.set_ylim(len(names) - 0.5, -0.5)
    return axes


def _verdicts(section: Section, _report: Report) -> "Axes | None":
    rows = section.rows[:MOST_SETS]
    names = [_set_label(row) for row in rows]
    axes = _set_axes(section.title, names, len(section.rows), 5.6, 1.5)
    for tick, row in zip(axes.get_yticklabels(), rows, strict=True):
        tick.set_fontweight("bold" if row["kept"] else "normal")
    everything = rows[0]["reference_score"]
    for verdict, colour in VERDICT_COLOURS.items():
        if own := {place: row for place, row in enumerate(rows) if row["verdict"] == verdict}:
            without = [everything + row["score_change"] for row in own.values()]
            alone = [row["only_score"] for row in own.values()]
            axes.plot(without, list(own), "o", color=colour, ms=5, label=verdict.capitalize())
            axes.plot(alone, list(own), "o", color=colour, ms=5, mfc="white")
    axes.axvline(everything, color="black", lw=0.8, zorder=1, label="All sets")
    axes.set_xlabel(
        f"The {rows[0]['measure']} with the set alone (○) and without it (●). Kept sets are bold."
    )
    axes.grid()
    axes.figure.legend(loc="outside lower center", ncols=4)
    return axes


def _curve(section: Section, report: Report) -> "Axes | None":
    size, *scores = section.columns
    if size.key != "size" or not scores:
        # The user chose other columns.
        return None
    axes = _axes(section.title, 6.4, 3.6)
    for column, colour, style in zip(scores, (BLUE, ORANGE), ("o-", "s--"), strict=False):
        points = [(row["size"], row[column.key]) for row in section.rows]
        axes.plot(*zip(*points, strict=True), style, color=colour, ms=3, label=column.title)
    chosen = [
        row.get("sets_used") or row["features"]
        for other in report.tables("recommendation")
        for row in other.rows
        if other.grouping == section.grouping
    ]
    sizes = [row["size"] for row in section.rows]
    if len(set(chosen)) == 1:
        axes.axvline(chosen[0], color=GREY, ls=":", label=f"This run's choice: {chosen[0]:,}")
    if size.title == "Features" or max(sizes) > MOST_SETS:
        axes.set_xscale("log", base=2)
        axes.xaxis.set_major_formatter("{x:,.0f}")
        axes.xaxis.set_minor_formatter("")
    else:
        axes.locator_params(axis="x", integer=True, min_n_ticks=1)
    axes.set_xlabel(size.title)
    measure = scores[0].title.removeprefix("Selection ")
    axes.set_ylabel(measure[0].upper() + measure[1:])
    axes.grid()
    axes.legend()
    return axes


def _ranks(section: Section, _report: Report) -> "Axes | None":
    rows = section.rows[:MOST_SETS]
    # Beside verdicts, the ranking shows neither its own stand-ins nor its own intervals.
    shown = {column.key for column in section.columns}
    marked = [bool(row["stand_ins"]) and "stand_ins" in shown for row in rows]
    names = [_set_label(row) + " *" * mark for row, mark in zip(rows, marked, strict=True)]
    spreads = {
        "rank": ("mean_rank", "Mean rank, with its 95% interval over datasets"),
        "repeat": ("mean_rank", "Mean rank, with its range over repeats"),
        "change": ("change", "Change without the set, with its 95% interval"),
    }
    # One run has no spread of ranks, so its figure shows what leaving each set out does.
    spread = next((key for key in spreads if key in shown and any(r[key] for r in rows)), None)
    value, label = spreads.get(spread or "", ("mean_rank", "Rank"))
    axes = _set_axes(section.title, names, len(section.rows), 5.4, 1.1)
    for place, row in enumerate(rows):
        if spread and row[spread]:
            axes.hlines(place, *row[spread], color=BLUE, alpha=0.45, lw=2.5)
    if value == "change":
        value = "tested_change"
        label += f" ({rows[0].get('tested_metric', '').replace('_', ' ')})"
        axes.axvline(0, color=GREY, lw=0.8)
    axes.plot([row[value] for row in rows], range(len(rows)), "o", color=BLUE, ms=4.5)
    axes.set_xlabel(label + "\n* has a stand-in" * any(marked))
    axes.grid()
    return axes


def _heat_map(section: Section, report: Report, across: str, value: str, **colours: Any) -> "Axes":
    """Sets down, by rank, and the values of `across` along."""
    present = {row["feature_set"] for row in section.rows}
    ranked = {
        row["feature_set"]: _set_label(row)
        for ranking in report.tables("ranking")
        for row in ranking.rows
        if ranking.grouping == section.grouping
    } or {name: _label(name) for name in sorted(present)}
    names = [name for name in ranked if name in present][:MOST_SETS]
    every_key = list(dict.fromkeys(row[across] for row in section.rows))
    keys = every_key[:MOST_DATASETS]
    cells = {(row["feature_set"], row[across]): row[value] for row in section.rows}
    labels = [_label(key) for key in keys]
    width = max(5.6, 1.6 + 0.22 * len(keys))
    longest = 0.07 * max(map(len, labels))
    upright = longest < (width - 1.6) / len(keys)
    more = 1.2 if upright else 1 + longest
    axes = _set_axes(section.title, [ranked[name] for name in names], len(ranked), width, more)
    grid = [[cells.get((name, key), float("nan")) for key in keys] for name in names]
    image = axes.imshow(grid, aspect="auto", interpolation="none", **colours)
    axes.set_xticks(range(len(keys)), labels, rotation=0 if upright else 90, size=8)
    part = f" (first {len(keys)} of {len(every_key):,})" if len(keys) < len(every_key) else ""
    axes.set_xlabel(across.capitalize() + part)
    axes.spines[:].set_visible(False)
    axes.figure.colorbar(image, label=section.columns[-1].title, aspect=max(len(names), 12))
    return axes


def _rank_map(section: Section, report: Report) -> "Axes | None":
    if len({row["dataset"] for row in section.rows}) < 2:
        return None
    axes = _heat_map(section, report, "dataset", "mean_rank", cmap="viridis_r")
    # Rank 1 at the top of the colour bar, as it is in the map.
    axes.figure.axes[-1].invert_yaxis()
    return axes


def _cost_map(section: Section, report: Report) -> "Axes | None":
    limit = max(abs(row["cost"]) for row in section.rows) or 1
    axes = _heat_map(section, report, "round", "cost", cmap="RdBu_r", vmin=-limit, vmax=limit)
    axes.set_facecolor("#d9dce1")
    return axes


def _shares(section: Section, _report: Report) -> "Axes | None":
    def name(row: Row) -> str:
        rank = f" (rank {RANK.text(row['mean_rank'])})" if row["mean_rank"] else ""
        return _label(row["feature_set"]) + rank

    rows = section.rows[:MOST_SETS]
    axes = _set_axes(section.title, [name(row) for row in rows], len(section.rows), 5.4, 1.1)
    places = range(len(rows))
    axes.barh(places, [row["survivor_share"] for row in rows], color=BLUE, label="Of the survivors")
    shares = [row["feature_share"] for row in rows]
    axes.plot(shares, places, "D", color=ORANGE, ms=4, clip_on=False, label="Of all features")
    axes.xaxis.set_major_formatter("{x:.0%}")
    axes.set_xlabel("Share")
    axes.grid(axis="x")
    axes.legend()
    return axes


DRAWINGS: dict[str, tuple[str, Callable[[Section, Report], "Axes | None"]]] = {
    "verdicts": ("verdicts", _verdicts),
    "ranking": ("ranks", _ranks),
    "curve": ("path", _curve),
    "ranks": ("heatmap", _rank_map),
    "costs": ("heatmap", _cost_map),
    "shares": ("shares", _shares),
}
