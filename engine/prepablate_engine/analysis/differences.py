"""The settings in which studies differ."""

import json
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from prepablate_engine.settings import Request
from prepablate_store.errors import UserError
from prepablate_store.reads.studies import Study

FILES = ("train", "evaluation", "holdout", "sets", "rules")


def setting_text(value: Any) -> str:
    if isinstance(value, dict):
        return "; ".join(f"{key} = {setting_text(item)}" for key, item in value.items())
    if isinstance(value, list | tuple):
        return ", ".join(map(str, value))
    if isinstance(value, float):
        return str(value).removesuffix(".0")
    return "" if value is None else str(value)


def settings_of(study: Study) -> dict[str, str]:
    """Each setting in words, and empty if it is unset. There are none if they cannot be read."""
    with suppress(UserError):
        request = Request.from_json(study.settings)
        inputs, method = asdict(request.inputs), asdict(request.method)
        settings = inputs | inputs.pop("extraction") | method
        settings["holdout"] = settings.pop("holdout_fraction") or settings["holdout"]
        settings["subsets"] = "; ".join(method["subsets"])
        settings["task"] = settings["task"] or "classification"
        # The first release did not have this setting, and weighted nothing.
        settings["class_weight"] = method["class_weight"] or "none"
        return {
            name: setting_text(value) for name, value in settings.items() if name != "extraction"
        }
    return {}


def differing_settings(first: Study, second: Study) -> list[tuple[str, str, str]]:
    """Each with its two values. The versions of the method and the libraries count too."""
    one, other = (settings_of(study) | _versions(study) for study in (first, second))
    rows = [(name, one.get(name, ""), other.get(name, "")) for name in one | other]
    return [row for row in rows if row[1] != row[2]]


def _versions(study: Study) -> dict[str, str]:
    with suppress(ValueError, AttributeError, RecursionError):
        return {f"{name} version": str(each) for name, each in json.loads(study.versions).items()}
    return {}


def distinctions(studies: Sequence[Study]) -> dict[str, str]:
    """By study, in a few words: its settings that most studies of the same input do not share.

    An input is files and a label, and each is named if the store has several.
    """
    words = {study.study: f"subsets of {study.part}" for study in studies if study.only_scores}
    settings = {study.study: settings_of(study) for study in studies if not study.only_scores}
    of_input: dict[tuple[str, str], list[str]] = {}
    for name, own in settings.items():
        of_input.setdefault((own.get("train", ""), own.get("label", "")), []).append(name)
    labels_of_files = Counter(train for train, _ in of_input)
    for (train, label), neighbours in of_input.items():
        counts = Counter(pair for name in neighbours for pair in settings[name].items())
        source = [_brief("train", train) or "from Python"] * (len(labels_of_files) > 1)
        source += [f"label {label}"] * (labels_of_files[train] > 1 and bool(label))
        for name in neighbours:
            rare = [pair for pair in settings[name].items() if 2 * counts[pair] <= len(neighbours)]
            given = [f"{key} {_brief(key, value)}" for key, value in rare if value]
            words[name] = "; ".join(source + (given or [f"no {key}" for key, _ in rare]))
    return words


def _brief(name: str, value: str) -> str:
    return ", ".join(Path(path).name for path in value.split(", ")) if name in FILES else value
