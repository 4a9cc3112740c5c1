"""Finding a pretrained model's files: in a folder, on this machine's disk, or on the model hub."""

import hashlib
import json
import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatch
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path

from prepablate_engine.consent import Download, require_consent
from prepablate_engine.extras import import_extra
from prepablate_engine.machine import in_bytes
from prepablate_engine.notices import notify
from prepablate_store.errors import SettingError

EXTRA = "lm"
PURPOSE = "A pretrained model"
_SECONDS_TO_ANSWER = 30
_WEIGHTS, _INDEX = "model.safetensors", "model.safetensors.index.json"
_VOCABULARIES = ("tokenizer.json", "vocab.*", "*.model")
# Only data: no Python, and no weights in a pickle.
_NEEDED = (
    *("config.json", _WEIGHTS, _INDEX, "model-*.safetensors", *_VOCABULARIES),
    *("merges.txt", "tokenizer_config.json", "special_tokens_map.json", "added_tokens.json"),
)


@dataclass(frozen=True)
class ModelFiles:
    name: str
    """As the user gave it."""
    folder: Path
    setting: str
    """The one that named it, for errors."""

    @cached_property
    def digest(self) -> str:
        """Of the content, so that a model is the same under any name and in any place."""
        whole = hashlib.sha256()
        for name in _needed(file.name for file in self.folder.iterdir()):
            with (self.folder / name).open("rb") as file:
                whole.update(hashlib.file_digest(file, "sha256").digest())
        return whole.hexdigest()[:16]


def require_libraries() -> None:
    """Without importing them, which takes seconds that cached vectors do not need."""
    for module in "torch", "transformers", "huggingface_hub":
        if not find_spec(module):
            import_extra(module, EXTRA, PURPOSE)


def find_model(name: str, setting: str) -> ModelFiles:
    """`name` is a folder or a name on the hub. A model that is on disk needs no network."""
    require_libraries()
    if os.path.isdir(name):  # noqa: PTH112
        folder = Path(name)
        if lacking := _lacking(folder):
            raise SettingError(setting, f"the folder {name} has no {lacking}")
        return ModelFiles(name, folder, setting)
    on_disk = _on_disk(name, setting)
    require_consent(Download(name), is_needed=on_disk is None)
    return ModelFiles(name, on_disk or _download(name, setting), setting)


def needs_download(name: str, setting: str) -> bool:
    """Not if it could only be a folder, or if nothing could be downloaded without the extra."""
    if os.path.isabs(name) or not find_spec("huggingface_hub"):  # noqa: PTH117
        return False
    return _on_disk(name, setting) is None


def _needed(files: Iterable[str]) -> list[str]:
    return sorted(f for f in files if "/" not in f and any(fnmatch(f, each) for each in _NEEDED))


def _lacking(folder: Path) -> str | None:
    files = {file.name for file in folder.glob("*") if file.is_file()}
    parts = {_WEIGHTS}
    with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
        parts = set(json.loads((folder / _INDEX).read_bytes())["weight_map"].values())
    return _lacking_among(files, parts <= set(_needed(files)))


def _lacking_among(files: set[str], has_weights: bool) -> str | None:
    if "config.json" not in files:
        return "config.json, so it is no model of the transformers library"
    if not has_weights:
        return f"{_WEIGHTS}. Weights in a pickle could run code, and are never loaded"
    if not any(fnmatch(file, each) for file in files for each in _VOCABULARIES):
        return "tokenizer.json or other vocabulary"
    return None


def _on_disk(name: str, setting: str) -> Path | None:
    import huggingface_hub as hub

    try:
        config = hub.try_to_load_from_cache(name, "config.json")
    except ValueError as error:
        cause = f"{name} is no folder, nor a name on the hub such as FacebookAI/roberta-base"
        raise SettingError(setting, cause) from error
    folder = Path(config).parent if isinstance(config, str) else None
    return None if folder is None or _lacking(folder) else folder


def _download(name: str, setting: str) -> Path:
    import huggingface_hub as hub
    from huggingface_hub.utils.tqdm import disable_progress_bars

    disable_progress_bars()
    hub.utils.logging.set_verbosity_error()
    try:
        # Unlike the hub's other listings, this one fails at once where there is no network.
        listed = hub.model_info(name, timeout=_SECONDS_TO_ANSWER).siblings or []
        files = _needed(each.rfilename for each in listed)
        if lacking := _lacking_among(set(files), not {_WEIGHTS, _INDEX}.isdisjoint(files)):
            raise SettingError(setting, f"{name} has no {lacking}")
        size = sum(hub.get_hf_file_metadata(hub.hf_hub_url(name, f)).size or 0 for f in files)
        notify(f"Downloading {name} ({in_bytes(size)}) to {hub.constants.HF_HUB_CACHE}, once.")
        # The configuration comes last, so a download that was cut short never looks whole.
        for file in sorted(files, key="config.json".__eq__):
            path = hub.hf_hub_download(name, file)
    except SettingError:
        raise
    except hub.errors.RepositoryNotFoundError as error:
        cause = (
            f"{name} is no folder, and the hub has no such model, or gives it only after a login"
        )
        raise SettingError(setting, cause) from error
    except Exception as error:
        # The hub's client lets through the errors of whichever HTTP library its release uses.
        reason = str(error).partition("\n")[0].partition(". ")[0] or type(error).__name__
        raise SettingError(
            setting,
            f"{name} is not on this machine, and could not be downloaded ({reason}). Check "
            "the name and the network, or give a folder that holds the model",
        ) from error
    return Path(path).parent
