"""Stores are passed around, so resuming one runs only code that this user has asked for.

A study can name Python files with rules, and any importable learner. Asking for such code on the
command line leaves a mark in the user's home, where no store can bring one along.
"""

import os
from contextlib import suppress
from pathlib import Path

from prepablate_engine.learners.catalogue import SHORT_NAMES, standard_name
from prepablate_engine.planning.data import fingerprint
from prepablate_engine.settings import Request
from prepablate_store.errors import UserError, mention


def give_consent(store: Path, request: Request) -> None:
    # With a read-only home, as on some clusters, each resume needs the option.
    with suppress(OSError):
        for code in _own_code(request):
            mark = _mark(store, code)
            mark.parent.mkdir(parents=True, exist_ok=True)
            mark.touch()


def unasked_code(store: Path, request: Request) -> list[str]:
    return [code for code in _own_code(request) if not _mark(store, code).is_file()]


def require_consent(store: Path, study: str, request: Request) -> None:
    if unknown := unasked_code(store, request):
        raise UserError(
            f"Resuming {study!r} would run Python code that the store names: "
            f"{', '.join(unknown)}. If you trust that code, give `prepablate resume` the option "
            f"{mention('allow_code')}."
        )


def _own_code(request: Request) -> list[str]:
    code = [f"the rules in {path}" for path in request.inputs.extraction.rules]
    learner = standard_name(request.method.learner)
    if learner not in ("svm", *SHORT_NAMES) and not learner.startswith("sklearn."):
        code.append(f"the learner {learner}")
    return code


def _mark(store: Path, code: str) -> Path:
    state = os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state")  # noqa: PTH111
    return Path(state, "prepablate", "allowed-code", fingerprint(str(store), code))
