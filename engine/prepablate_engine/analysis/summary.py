"""The statistics that the engine stores when a study's runs have ended."""

from prepablate_store.reader import Reader
from prepablate_store.records import Record


def summarise(reader: Reader, study: str) -> list[Record]:
    return []
