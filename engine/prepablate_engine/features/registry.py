"""The rules by name: the built-in ones, and those in users' Python files."""

import re
import runpy
import traceback
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self, TypeVar, get_args

from prepablate_engine.consent import require_consent
from prepablate_engine.features import extractors, finders
from prepablate_engine.features.lexicons.loading import LexiconName
from prepablate_engine.features.rules import Extractor, Finder
from prepablate_store.errors import InputError, SettingError

Rule = TypeVar("Rule", Finder, Extractor)


@dataclass(frozen=True)
class Registry:
    finders: dict[str, Finder] = field(default_factory=dict)
    extractors: dict[str, Extractor] = field(default_factory=dict)

    @classmethod
    def load(cls, rule_files: Iterable[str] = ()) -> Self:
        registry = cls()
        for module in (finders, extractors):
            registry._collect(module.__name__, vars(module))
        for path in dict.fromkeys(rule_files):
            require_consent(f"the rules in {path}")
            try:
                namespace = runpy.run_path(path)
            except Exception as error:
                raise fault_in_rules(path, error) from error
            if not registry._collect(path, namespace):
                raise InputError(path, "it defines no rule with @finder or @extractor")
        return registry

    def describe(self, grouping: str, name: str) -> str | None:
        """A set's plain name, or None if these rules do not make it."""
        finder, _, extractor = name.partition(":")
        parts: dict[str, list[Finder | Extractor | None]] = {
            "wfr": [self.finders.get(name)],
            "fer": [self.extractors.get(name)],
            "combo": [self.finders.get(finder), self.extractors.get(extractor)],
        }
        rules = parts.get(grouping, [None])
        return ", ".join(rule.description for rule in rules if rule) if all(rules) else None

    def _collect(self, source: str, namespace: Mapping[str, object]) -> int:
        known = len(self.finders) + len(self.extractors)
        for rule in namespace.values():
            if isinstance(rule, Finder):
                _add(self.finders, rule, source)
            elif isinstance(rule, Extractor):
                if rule.needs not in (None, *get_args(LexiconName)):
                    raise InputError(source, f"{rule.name} needs {rule.needs!r}, not a lexicon")
                _add(self.extractors, rule, source)
        return len(self.finders) + len(self.extractors) - known


def _add(rules: dict[str, Rule], rule: Rule, source: str) -> None:
    if not re.fullmatch("[a-z0-9_]+", str(rule.name)):
        cause = f"a rule's name takes only lower-case letters, digits and _, unlike {rule.name!r}"
        raise InputError(source, cause)
    if rules.setdefault(rule.name, rule) is not rule:
        cause = f"the name {rule.name!r} is taken by the rule for {rules[rule.name].description}"
        raise InputError(source, cause)


def select(rules: Mapping[str, Rule], names: Sequence[str], option: str) -> list[Rule]:
    """The rules with these names, or all if none are named, ordered by name."""
    for name in names:
        if name not in rules:
            raise SettingError(option, f"there is no {name!r}; choose from {', '.join(rules)}")
    return [rules[name] for name in sorted(set(names or rules))]


def fault_in_rules(path: str, error: Exception, context: str = "") -> InputError:
    """An exception in a user's rules, as a message that names the line."""
    frames = traceback.extract_tb(error.__traceback__)
    line = next((frame.lineno for frame in reversed(frames) if frame.filename == path), None)
    return InputError(path, f"{context}{type(error).__name__}: {error}", line)
