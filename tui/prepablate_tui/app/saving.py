"""The dialog that exports something to a file."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from textual import work
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical
from textual.screen import ModalScreen
from textual.widgets import Input, Static

from prepablate_engine.files.saving import saving
from prepablate_store.errors import UserError
from prepablate_tui.app.background import in_thread
from prepablate_tui.app.paths import at_home
from prepablate_tui.app.text import MUTED, line, prose
from prepablate_tui.app.widgets.strip import ChoiceStrip

if TYPE_CHECKING:
    from prepablate_tui.app.application import Prepablate


@dataclass(frozen=True)
class Format:
    suffix: str
    title: str
    holds: str


class Replacing:
    """Lets a file be replaced only when Enter is pressed twice for it in a row."""

    def __init__(self) -> None:
        self._asked_about: Path | None = None

    def confirm(self, path: Path | None) -> None:
        asked_about, self._asked_about = self._asked_about, None
        if path and path.exists() and path != asked_about:
            self._asked_about = path
            raise UserError(f"{path.name} exists. To replace it, press Enter again.")


class Save(ModalScreen[None]):
    """The name's suffix chooses the format. No file is replaced without a second Enter."""

    BINDINGS = [
        Binding("escape", "dismiss"),
        Binding("tab,down", "format(1)"),
        Binding("shift+tab,up", "format(-1)"),
    ]

    app: "Prepablate"

    def __init__(
        self, name: Sequence[str | None], formats: Sequence[Format], write: Callable[[Path], None]
    ) -> None:
        """`name` has the parts of the name to suggest."""
        super().__init__()
        self._formats = {each.suffix: each for each in formats}
        self._write = write
        self._replacing = Replacing()
        first = formats[0].suffix
        self._strip = ChoiceStrip("formats", {each.suffix: each.title for each in formats}, first)
        self._file = Input(_unused_name(name, first), compact=True, select_on_focus=False)
        self._outcome = Static(id="outcome")

    def compose(self) -> ComposeResult:
        dialog = Vertical(self._strip, self._file, self._outcome, classes="dialog")
        dialog.border_title = "Export"
        dialog.border_subtitle = "tab format · enter save · esc back"
        yield dialog

    def action_format(self, step: int) -> None:
        self._take_format(self._strip.neighbour(step))

    def on_choice_strip_clicked(self, message: ChoiceStrip.Clicked) -> None:
        self._take_format(message.key)

    def _take_format(self, suffix: str) -> None:
        self._file.value = self._file.value.removesuffix(Path(self._file.value).suffix) + suffix
        self._file.cursor_position = len(self._file.value)

    def on_input_changed(self) -> None:
        self._replacing = Replacing()
        if chosen := self._formats.get(Path(self._file.value).suffix.lower()):
            self._strip.show(self._strip.titles, chosen.suffix)
            self._outcome.update(line(f"Saves {chosen.holds}.", MUTED))

    @work(exclusive=True)
    async def on_input_submitted(self) -> None:
        try:
            path = self._checked_path()
            self._outcome.update(line("Saving…", MUTED))
            await in_thread(partial(self._save, path))
        except OSError as error:
            self._outcome.update(prose(f"It cannot be written: {error.strerror}.", "$error"))
        except (UserError, OverflowError) as error:
            self._outcome.update(prose(error, "$error"))
        else:
            self.app.tell(f"Wrote {path}")
            self.dismiss()

    def _save(self, path: Path) -> None:
        with saving(path, self.app.store.input_paths()) as draft:
            self._write(draft)

    def _checked_path(self) -> Path:
        path = Path(at_home(self._file.value)).resolve()
        if path.suffix.lower() not in self._formats:
            raise UserError(f"End the name in one of {', '.join(self._formats)}.")
        if not path.parent.is_dir():
            raise UserError(f"It cannot be written: there is no folder {path.parent}.")
        self._replacing.confirm(path)
        return path


def file_stem(parts: Sequence[str | None]) -> str:
    return re.sub(r"[^\w.]+", "-", " ".join(filter(None, parts)))[:60].strip("-.") or "results"


def _unused_name(parts: Sequence[str | None], suffix: str) -> str:
    stem = file_stem(parts)
    names = (f"{stem}{f'-{number}' * (number > 1)}{suffix}" for number in count(1))
    return next(name for name in names if not Path(name).exists())
