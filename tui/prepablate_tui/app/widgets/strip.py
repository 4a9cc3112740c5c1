"""A row of names of which one is chosen, by key or by a click."""

from collections.abc import Mapping
from dataclasses import dataclass

from textual import events
from textual.content import Content
from textual.message import Message
from textual.widget import Widget

from prepablate_tui.app.text import MUTED, line


class ChoiceStrip(Widget):
    ALLOW_SELECT = False

    @dataclass
    class Clicked(Message):
        strip: "ChoiceStrip"
        key: str

        @property
        def control(self) -> "ChoiceStrip":
            return self.strip

    def __init__(self, id: str, titles: Mapping[str, str] | None = None, chosen: str = "") -> None:
        super().__init__(id=id)
        self.titles = titles or {}
        self.chosen = chosen

    def show(self, titles: Mapping[str, str], chosen: str) -> None:
        self.titles, self.chosen = titles, chosen
        self.refresh(layout=True)

    def neighbour(self, step: int) -> str:
        keys = list(self.titles)
        return keys[(keys.index(self.chosen) + step) % len(keys)] if keys else self.chosen

    def _labels(self) -> dict[str, Content]:
        return {
            key: line(f" {title} ", "bold reverse $primary" if key == self.chosen else MUTED)
            for key, title in self.titles.items()
        }

    def _in_sight(self) -> dict[str, Content]:
        """Leading names make way for the chosen one."""
        labels = self._labels()
        keys = list(labels)
        upto = keys[: keys.index(self.chosen) + 2] if self.chosen in keys else []
        while len(upto) > 2 and sum(labels[key].cell_length for key in upto) > self.size.width:
            del labels[upto.pop(0)]
        return labels

    def get_content_width(self, *_sizes: object) -> int:
        return sum(label.cell_length for label in self._labels().values())

    def render(self) -> Content:
        return Content.assemble(*self._in_sight().values())

    def on_click(self, event: events.Click) -> None:
        x = event.x - self.gutter.left
        for key, label in self._in_sight().items():
            if 0 <= x < label.cell_length:
                self.post_message(self.Clicked(self, key))
            x -= label.cell_length
