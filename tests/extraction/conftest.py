import pytest

from prepablate_engine.corpora.parser import load_parser
from prepablate_engine.lexicons.wordnet import find_wordnet
from prepablate_store.errors import UserError


def _resource(load, require):
    try:
        return load()
    except UserError as error:
        return require(False, str(error))


@pytest.fixture(scope="session")
def wordnet(require):
    return _resource(find_wordnet, require)


@pytest.fixture(scope="session")
def parser(require):
    return _resource(load_parser, require)
