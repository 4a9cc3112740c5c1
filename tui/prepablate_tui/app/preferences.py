"""What the app remembers between sittings."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Self

import click

from prepablate_engine.declaration import conformed
from prepablate_engine.files.saving import saving
from prepablate_store.errors import UserError

QUERIES_KEPT = STORES_KEPT = 100


def _file() -> Path:
    return Path(click.get_app_dir("prepablate"), "app.json")


@dataclass
class Preferences:
    light: bool = False
    queries: list[str] = field(default_factory=list)
    """The latest first."""
    jobs: dict[str, int] = field(default_factory=dict)
    """By store, the `--jobs` that it was last run with. Resuming in the app keeps to it."""

    @classmethod
    def load(cls) -> Self:
        try:
            saved = json.loads(_file().read_bytes())
            return conformed(cls, saved)
        except (OSError, ValueError):
            return cls()

    def remember(self, query: str) -> None:
        # Another app may have added its own since this one started.
        saved = self.load()
        known, self.jobs = dict.fromkeys([query, *saved.queries, *self.queries]), saved.jobs
        self.queries = list(known)[:QUERIES_KEPT]
        self.save()

    def remember_jobs(self, store: Path, jobs: int | None) -> None:
        if self.jobs.pop(str(store), None) != jobs:
            known = [*self.jobs.items(), *([(str(store), jobs)] if jobs else [])]
            self.jobs = dict(known[-STORES_KEPT:])
            self.save()

    def save(self) -> None:
        # A read-only home, as on some clusters, costs only the memory of this sitting.
        with suppress(UserError, OSError), saving(_file()) as draft:
            draft.write_text(json.dumps(asdict(self), indent=1), encoding="utf-8")
