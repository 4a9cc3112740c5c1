"""Applies every selected extractor to every token that each selected finder returns."""

import inspect
from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass

from prepablate_engine.features.corpora.instance import Instance
from prepablate_engine.features.corpora.sentence import Token
from prepablate_engine.features.lexicons.loading import Lexicons
from prepablate_engine.features.registry import Registry, fault_in_rules, select
from prepablate_engine.features.rules import Context, Extractor, Finder
from prepablate_engine.features.writer import SEPARATOR, one_field
from prepablate_engine.settings import Extraction
from prepablate_store.errors import UserError, mention

_REMEMBERED_WORDS = 20_000


@dataclass(frozen=True, slots=True)
class Features:
    """An instance's features, still sharing each word's values with other instances.

    A word has some 200 values, so they travel as one block: `extractor:value` strings joined by
    `SEPARATOR`. Putting a finder's name before each is then a single `str.replace`.
    """

    blocks_of_finder: dict[str, list[str]]

    def __bool__(self) -> bool:
        return bool(self.blocks_of_finder)

    def joined(self) -> str:
        """The distinct features, with `SEPARATOR` between them."""
        parts = []
        for finder, blocks in self.blocks_of_finder.items():
            block = SEPARATOR.join(blocks)
            if len(blocks) > 1:
                block = SEPARATOR.join(dict.fromkeys(block.split(SEPARATOR)))
            parts.append(f"{finder}:" + block.replace(SEPARATOR, f"{SEPARATOR}{finder}:"))
        return SEPARATOR.join(parts)


class Featurizer:
    def __init__(self, extraction: Extraction) -> None:
        self.registry = Registry.load(extraction.rules)
        self._lexicons = Lexicons(extraction)
        self._finders = select(self.registry.finders, extraction.finders, "finders")
        selected = select(self.registry.extractors, extraction.extractors, "extractors")
        # An extractor that was asked for by name must run, so its missing lexicon is an error.
        self._without_lexicon = [
            rule
            for rule in selected
            if rule.needs and self._lexicons.lacks(rule.needs) and not extraction.extractors
        ]
        running = [rule for rule in selected if rule not in self._without_lexicon]
        for rule in running:
            if rule.needs:
                self._lexicons.open(rule.needs)
        self._by_word = [rule for rule in running if rule.by_word and rule.finders is None]
        self._in_context = {
            finder.name: [
                rule
                for rule in running
                if rule not in self._by_word and finder.name in (rule.finders or [finder.name])
            ]
            for finder in self._finders
        }
        self._block_of_word: OrderedDict[tuple[str, str], str] = OrderedDict()

    def notes(self) -> list[str]:
        off = ", ".join(
            f"{rule.name} ({mention(str(rule.needs))})" for rule in self._without_lexicon
        )
        return [f"Extractors off for want of a lexicon: {off}."] if off else []

    def features(self, instance: Instance) -> Features:
        found: dict[str, list[str]] = {}
        context = Context(instance.sentence, instance.words, instance.preposition, self._lexicons)
        try:
            for finder in self._finders if instance.words else ():
                blocks = []
                for token in _tokens(finder, context):
                    blocks.append(self._word_block(token, context))
                    if extractors := self._in_context[finder.name]:
                        blocks.append(_block(extractors, token, context))
                if distinct := [block for block in dict.fromkeys(blocks) if block]:
                    found[finder.name] = distinct
        except _RuleFailed as failure:
            where = f"rule {failure.rule.name} failed on instance {instance.identifier}: "
            source = inspect.unwrap(failure.rule.function).__code__.co_filename
            raise fault_in_rules(source, failure.error, where) from failure.error
        return Features(found)

    def _word_block(self, token: Token, context: Context) -> str:
        word = token.form, token.xpos
        if word in self._block_of_word:
            self._block_of_word.move_to_end(word)
        else:
            self._block_of_word[word] = _block(self._by_word, token, context)
            if len(self._block_of_word) > _REMEMBERED_WORDS:
                self._block_of_word.popitem(last=False)
        return self._block_of_word[word]


@dataclass
class _RuleFailed(Exception):
    rule: Finder | Extractor
    error: Exception


def _tokens(finder: Finder, context: Context) -> list[Token]:
    try:
        tokens = finder(context)
        for token in tokens:
            if not isinstance(token, Token):
                raise TypeError(f"a finder must return a list of tokens, but it held {token!r}")
    except UserError:
        raise
    except Exception as error:
        raise _RuleFailed(finder, error) from error
    return tokens


def _block(extractors: Sequence[Extractor], token: Token, context: Context) -> str:
    parts = []
    for rule in extractors:
        try:
            values = rule(token, context)
            if isinstance(values, str):
                raise TypeError("an extractor must return a list of strings, not one string")
            distinct = sorted(set(map(str.lower, values)))
        except UserError:
            raise
        except Exception as error:
            raise _RuleFailed(rule, error) from error
        if not "".join(distinct).isprintable():
            distinct = sorted(set(map(one_field, distinct)))
        if distinct:
            parts.append(f"{rule.name}:" + f"{SEPARATOR}{rule.name}:".join(distinct))
    return SEPARATOR.join(parts)
