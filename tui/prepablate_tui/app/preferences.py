"""What the app remembers between sittings."""

import json
import os
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Self

import click

QUERIES_KEPT = 100


def _file() -> Path:
    return Path(click.get_app_dir("prepablate"), "app.json")


@dataclass
class Preferences:
    light: bool = False
    queries: list[str] = field(default_factory=list)
    """The latest first."""

    @classmethod
    def load(cls) -> Self:
        try:
            saved = json.loads(_file().read_bytes())
            return cls(bool(saved["light"]), [str(query) for query in saved["queries"]])
        except (OSError, ValueError, TypeError, KeyError):
            return cls()

    def remember(self, query: str) -> None:
        # Another app may have added its own since this one started.
        known = dict.fromkeys([query, *self.load().queries, *self.queries])
        self.queries = list(known)[:QUERIES_KEPT]
        self.save()

    def save(self) -> None:
        # A read-only home, as on some clusters, costs only the memory of this sitting.
        with suppress(OSError):
            _file().parent.mkdir(parents=True, exist_ok=True)
            draft = _file().with_suffix(f".{os.getpid()}")
            draft.write_text(json.dumps(asdict(self), indent=1), encoding="utf-8")
            draft.replace(_file())
