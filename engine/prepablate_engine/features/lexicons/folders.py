"""A lexicon is a folder of files, which NLTK keeps zipped."""

import zipfile
import zlib
from collections.abc import Iterator
from importlib.resources.abc import Traversable
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError, iterparse

from prepablate_store.errors import InputError

UNREADABLE = (OSError, EOFError, zipfile.BadZipFile, zlib.error, RuntimeError, ValueError)
"""zipfile raises the last two for an encrypted or damaged archive."""


def folder_holding(path: Path, name: str) -> Traversable | None:
    """The folder or zip file `path`, or its subfolder, that has an entry matching `name`."""
    try:
        root: Traversable = zipfile.Path(path) if path.suffix == ".zip" and path.is_file() else path
        if not root.is_dir():
            return None
        subfolders = sorted((entry for entry in root.iterdir() if entry.is_dir()), key=str)
        for folder in (root, *subfolders):
            if any(Path(entry.name).match(name) for entry in folder.iterdir()):
                return folder
    except UNREADABLE as error:
        raise InputError(path, f"cannot be read: {error}") from error
    return None


def xml_elements(file: Traversable) -> Iterator[Element]:
    """Each element once it is complete. Reading stops where the caller does."""
    try:
        with file.open("rb") as stream:
            for _, element in iterparse(stream):
                yield element
    except (*UNREADABLE, ParseError, LookupError) as error:  # The last is an unknown encoding.
        raise InputError(str(file), f"cannot be read: {error}") from error
