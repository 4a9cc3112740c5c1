"""A small line plot in braille dots."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

from textual.content import Content
from textual.widget import Widget

from prepablate_tui.app.text import FAINT, MUTED, dotted, line

BRAILLE = 0x2800
# The bit of each dot in a character, by its row and column.
DOTS = ((0x01, 0x08), (0x02, 0x10), (0x04, 0x20), (0x40, 0x80))
LABEL_WIDTH = len("0.000")
MARGIN = LABEL_WIDTH + len(" ┤")
LEAST_RANGE = 0.02


@dataclass(frozen=True)
class Series:
    name: str
    points: Sequence[tuple[float, float]]
    style: str
    dashed: bool = False


@dataclass(frozen=True)
class Chart:
    left: int
    right: int
    """The ends of the x axis, which may run either way."""
    series: Sequence[Series]
    reference: float | None = None
    marked: tuple[float, float] | None = None
    x_label: Callable[[int], str] = str


def _label(value: float) -> str:
    """With as many digits as fit."""
    texts = [f"{value:z.{decimals}f}" for decimals in (3, 2, 1, 0)]
    texts.append(f"{value:.0e}".replace("e+", "e").replace("e0", "e"))
    return next((text for text in texts if len(text) <= LABEL_WIDTH), "").rjust(LABEL_WIDTH)


class Canvas:
    def __init__(self, chart: Chart, width: int, height: int) -> None:
        self.chart, self.width, self.height = chart, width, height
        values = [y for series in chart.series for _, y in series.points]
        values += [] if chart.reference is None else [chart.reference]
        # Negated errors may be of any size, and other scores are at most 1.
        least_range = LEAST_RANGE * (-max(values) if max(values) < 0 else 1)
        self.low = max(min(*values, max(values) - least_range), min(*values, 0) * (1 + LEAST_RANGE))
        self.high = max(*values, self.low + least_range)
        self._dots: dict[tuple[int, int], int] = {}
        self._cells = [[(" ", "")] * width for _ in range(height)]
        if chart.reference is not None:
            self._cells[self._place(0, chart.reference)[1] // 4] = [("╌", MUTED)] * width
        for series in reversed(chart.series):
            self._draw(series)
        if chart.marked:
            x, y = self._place(*chart.marked)
            self._cells[y // 4][x // 2] = ("●", "$accent")

    def _place(self, x: float, y: float) -> tuple[int, int]:
        across = (x - self.chart.left) / (self.chart.right - self.chart.left or 1)
        down = (self.high - y) / (self.high - self.low)
        return round(across * (2 * self.width - 1)), round(down * (4 * self.height - 1))

    def _draw(self, series: Series) -> None:
        places = [self._place(*point) for point in series.points]
        dots = places[:1]
        for (x0, y0), (x1, y1) in pairwise(places):
            steps = max(abs(x1 - x0), abs(y1 - y0))
            dots += [
                (round(x0 + (x1 - x0) * step / steps), round(y0 + (y1 - y0) * step / steps))
                for step in range(1, steps + 1)
            ]
        for x, y in dots[:: 2 if series.dashed else 1]:
            bits = self._dots[x // 2, y // 4] = (
                self._dots.get((x // 2, y // 4), 0) | DOTS[y % 4][x % 2]
            )
            self._cells[y // 4][x // 2] = (chr(BRAILLE + bits), series.style)

    def lines(self) -> list[Content]:
        return [*map(self._row, range(self.height)), self._x_axis()]

    def _row(self, row: int) -> Content:
        last, axis = self.height - 1, " " * (MARGIN - 1)
        if labelled := row in (0, last) or (row % 4 == 0 and row < last - 1):
            axis = f"{_label(self.high - (self.high - self.low) * row / max(last, 1))} "
        runs = groupby(self._cells[row], key=lambda cell: cell[1])
        return Content.assemble(
            (axis, MUTED),
            ("┤" if labelled else "│", FAINT),
            *(("".join(glyph for glyph, _ in cells), style) for style, cells in runs),
        )

    def _x_axis(self) -> Content:
        chart = self.chart
        span = abs(chart.right - chart.left)
        room = max(len(chart.x_label(end)) for end in (chart.left, chart.right)) + 3
        steps = (base * 10**power for power in range(9) for base in (1, 2, 5))
        step = next((each for each in steps if each * self.width >= room * span), span)
        ticks = range(chart.left, chart.right, 1 if chart.right > chart.left else -1)
        last = chart.x_label(chart.right)
        text = ""
        for tick in (x for x in ticks if x == chart.left or x % step == 0):
            label = chart.x_label(tick)
            start = max(self._place(tick, self.low)[0] // 2 - len(label) // 2, 0)
            if not text or len(text) < start < self.width - len(last) - len(label):
                text = text.ljust(start) + label
        text = text.ljust(self.width - len(last)) + last if span else last
        return Content.styled(" " * MARGIN + text, MUTED)


class Plot(Widget, can_focus=True):
    ALLOW_SELECT = False

    def __init__(self, id: str) -> None:
        super().__init__(id=id, classes="pane")
        self.chart: Chart | None = None

    def show(self, chart: Chart) -> None:
        self.chart = chart
        reference = "╌ reference" if self.size.width > 40 else "╌ ref"
        self.border_subtitle = dotted(
            *(line(f"{'⠢⠡'[s.dashed]} {s.name}", s.style) for s in chart.series if s.points),
            None if chart.reference is None else line(reference, MUTED),
        )
        self.refresh()

    def render(self) -> Content:
        chart, (width, height) = self.chart, self.size
        if chart is None or (chart.reference is None and not any(s.points for s in chart.series)):
            return line("No fit yet.", MUTED)
        if width < MARGIN + 4 or height < 3:
            return Content("")
        return Content("\n").join(Canvas(chart, width - MARGIN, height - 1).lines())
