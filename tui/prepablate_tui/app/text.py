"""Words, numbers and bars as the screens show them. Nothing here is ever parsed as markup."""

from datetime import UTC, datetime

from textual.content import Content

from prepablate_engine.metrics import metric_named
from prepablate_engine.wording import duration
from prepablate_tui.reports.model import CHANGE, SCORE
from prepablate_tui.rows import cell_text
from prepablate_tui.terminal import printable

MUTED = "$text-muted"
FAINT = "$border-blurred"
BLANK = Content("")

STATUSES = {
    "running": ("●", "$primary"),
    "queued": ("○", MUTED),
    "interrupted": ("‖", "$warning"),
    "finished": ("✓", "$success"),
    "skipped": ("-", MUTED),
    "replaced": ("-", MUTED),
    "failed": ("✗", "$error"),
}


def line(text: object, style: str = "") -> Content:
    """Anyone's text, on one line."""
    return Content.styled(cell_text(text), style)


def prose(text: object, style: str = "") -> Content:
    """Anyone's text, with its line breaks."""
    return Content.styled(printable(text).expandtabs(4), style)


def dotted(*parts: Content | str | None) -> Content:
    """The parts that are not empty, in a row."""
    shown = [part if isinstance(part, Content) else line(part) for part in parts if part]
    return Content.styled(" · ", MUTED).join(shown)


def status_mark(status: str) -> Content:
    return Content.styled(*STATUSES[status])


def status_word(status: str) -> Content:
    mark, style = STATUSES[status]
    return Content.styled(f"{mark} {status}", style)


def bar(share: float, width: int, style: str = "$primary") -> Content:
    filled = int(share * width)
    return Content.assemble(("━" * filled, style), ("─" * (width - filled), FAINT))


def progress_bar(share: float, width: int, status: str) -> Content:
    return bar(share, width, STATUSES[status][1])


def percent(share: float) -> str:
    """Rounded down, so that 100% means done."""
    return f"{int(share * 100)}%"


def score(value: float | None, style: str = "") -> Content:
    return BLANK if value is None else Content.styled(SCORE.text(value), style)


def change(value: float | None) -> Content:
    if value is None:
        return BLANK
    text = CHANGE.text(value)
    return Content.styled(text, {"+": "$success", "-": "$error"}.get(text[0], MUTED))


def metric_name(metric: str) -> str:
    return metric_named(metric).title


def age(moment: datetime) -> str:
    seconds = (datetime.now(UTC) - moment).total_seconds()
    return "just now" if seconds < 60 else f"{duration(seconds).split()[0]} ago"
