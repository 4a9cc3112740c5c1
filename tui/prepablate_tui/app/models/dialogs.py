"""The dialogs that train a model and predict with it."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from textual import work
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, ScrollableContainer, Vertical
from textual.content import Content
from textual.screen import ModalScreen
from textual.suggester import Suggester
from textual.widgets import Input, Label, Static

from prepablate_store.errors import UserError, describe_error
from prepablate_tui.app.background import in_process
from prepablate_tui.app.models import work as child
from prepablate_tui.app.paths import at_home, completions
from prepablate_tui.app.saving import Replacing, file_stem
from prepablate_tui.app.text import MUTED, line, prose

if TYPE_CHECKING:
    from prepablate_tui.app.application import Prepablate

Work = Callable[[], tuple[list[str], list[str]]]


class PathSuggester(Suggester):
    async def get_suggestion(self, value: str) -> str | None:
        return next(iter(completions(value)), None)


class ModelDialog(ModalScreen[None]):
    """A few fields, and below them what came of pressing Enter. Escape ends the work."""

    BINDINGS = [
        Binding("escape", "dismiss"),
        Binding("down", "app.focus_next"),
        Binding("up", "app.focus_previous"),
    ]
    VERB: ClassVar[str]
    FIELDS: ClassVar[Mapping[str, str]]
    """What each means if it is left empty."""
    PATHS: ClassVar[tuple[str, ...]]

    app: "Prepablate"

    def __init__(self, study: str) -> None:
        super().__init__()
        self.study = study
        self.replacing = Replacing()
        paths = PathSuggester(use_cache=False, case_sensitive=True)
        self.fields = {
            title: Input(
                f"{file_stem([study])}.npz" if title == "Model" else "",
                placeholder=unset,
                suggester=paths if title in self.PATHS else None,
                compact=True,
                select_on_focus=False,
            )
            for title, unset in self.FIELDS.items()
        }
        self._outcome, self._rows = Static(id="outcome"), Static()

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog") as dialog:
            dialog.border_title = line(f"{self.VERB.capitalize()}: {self.study}")
            dialog.border_subtitle = f"tab next · enter {self.VERB} · esc back"
            for title, field in self.fields.items():
                yield Horizontal(Label(title), field)
            yield self._outcome
            yield ScrollableContainer(self._rows, id="rows")

    def work_to_do(self) -> Work:
        raise NotImplementedError

    def path(self, title: str) -> Path | None:
        typed = self.fields[title].value.strip()
        return Path(at_home(typed)) if typed else None

    def needed_path(self, title: str) -> Path:
        if (path := self.path(title)) is None:
            self.fields[title].focus()
            raise UserError(f"{title}: name a file.")
        return path

    @work(exclusive=True)
    async def on_input_submitted(self) -> None:
        self._rows.update("")
        try:
            job = self.work_to_do()
            self._outcome.update(line("Working…", MUTED))
            notes, rows = await in_process(job)
        except (UserError, OSError) as error:
            self._outcome.update(prose(describe_error(error), "$error"))
        else:
            self._outcome.update(prose("\n".join(notes)))
            self._rows.update(Content("\n".join(rows)))


class Train(ModelDialog):
    VERB = "train"
    FIELDS = {
        "Model": "the file to save it in",
        "Sets": "the recommended subset; or a,b,c; or * for all",
        "Grouping": "the one whose subset scored best",
    }
    PATHS = ("Model",)

    def work_to_do(self) -> Work:
        self.replacing.confirm(model := self.needed_path("Model"))
        sets, by = (self.fields[title].value.strip() for title in ("Sets", "Grouping"))
        return partial(child.train, self.app.store, self.study, sets, by, model)


class Predict(ModelDialog):
    VERB = "predict"
    FIELDS = {
        "Data": "a file or folder: new rows, or a text",
        "Model": "a file from training",
        "Descriptions": "none; or a table of labels and descriptions",
        "Save as": "only show them; or a .csv or .json file",
    }
    PATHS = tuple(FIELDS)

    def work_to_do(self) -> Work:
        data, model = self.needed_path("Data"), self.needed_path("Model")
        if not model.exists():
            raise UserError(f"There is no model {model}. To train one, press Escape and then m.")
        self.replacing.confirm(out := self.path("Save as"))
        return partial(child.predict, data, model, self.path("Descriptions"), out)
