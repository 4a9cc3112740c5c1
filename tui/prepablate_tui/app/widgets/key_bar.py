"""The keys that work just now, along the foot of the screen.

Textual's Footer mounts a widget for each key at every change of focus, which makes keys lag.
"""

from textual import events
from textual.binding import Binding
from textual.content import Content
from textual.widget import Widget

from prepablate_tui.app.text import MUTED

# Help and Quit stay in sight, whatever else has to go.
ALWAYS = {"help": 1, "quit": 2}


class KeyBar(Widget):
    ALLOW_SELECT = False

    def on_mount(self) -> None:
        self.screen.bindings_updated_signal.subscribe(self, lambda _screen: self.refresh())

    def _labels(self) -> list[tuple[str, Content]]:
        """Each key, with what is shown for it."""
        bindings: dict[str, Binding] = {}
        for _node, binding, _enabled, _tooltip in self.screen.active_bindings.values():
            if binding.show:
                known = bindings.get(binding.action, binding)
                bindings[binding.action] = min(known, binding, key=lambda each: len(each.key))
        shown = sorted(bindings.values(), key=lambda each: ALWAYS.get(each.action, 0))
        gap = " " * (3 if self.screen.has_class("-wide") else 2)
        labels = [
            Content.assemble(
                (self.app.get_key_display(each), "bold $primary"),
                (f" {each.description}", MUTED),
                gap,
            )
            for each in shown
        ]
        while len(shown) > 2 and sum(map(len, labels)) - len(gap) > self.size.width:
            del shown[-3], labels[-3]
        return [(binding.key, label) for binding, label in zip(shown, labels, strict=True)]

    def render(self) -> Content:
        return Content.assemble(*(label for _key, label in self._labels()))

    def on_click(self, event: events.Click) -> None:
        x = event.x - self.gutter.left
        for key, label in self._labels():
            if 0 <= x < len(label):
                self.app.simulate_key(key)
            x -= len(label)
