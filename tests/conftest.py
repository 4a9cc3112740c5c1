import os
import shutil
from pathlib import Path

import pytest

from commands import run_inline, write_study
from prepablate import ablate
from prepablate_engine.features.corpora.parser import load_parser
from prepablate_engine.features.embeddings.hub import find_model
from prepablate_engine.features.lexicons.wordnet import find_wordnet
from prepablate_store.errors import UserError

SHARED = Path(__file__).resolve().parents[2] / "shared"


def pytest_addoption(parser):
    parser.addoption(
        "--kills", type=int, default=5, help="how many engines tests/engine/runner kills"
    )


@pytest.fixture(scope="session", autouse=True)
def own_state(tmp_path_factory):
    """Keep the marks that allow a study's code, and the preferences, out of the user's home."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
        patch.setenv("XDG_CONFIG_HOME", str(tmp_path_factory.mktemp("config")))
        yield


@pytest.fixture(scope="session", autouse=True)
def quick_by_default():
    """As for commands, a test that wants the checks after the ranking says `quick=False`."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(ablate.__kwdefaults__, "quick", True)
        yield


@pytest.fixture(scope="session")
def require():
    """Skip a test whose resource is missing, except in CI, where it must be there."""

    def require(present, reason):
        if not present:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)

    return require


@pytest.fixture(scope="session")
def shared(require):
    require(SHARED.is_dir(), "needs the SemEval data and expected results in ../shared")
    return SHARED


@pytest.fixture(scope="session")
def finished_store(tmp_path_factory):
    """A small finished study. Copy it before doing anything that might change it."""
    folder = tmp_path_factory.mktemp("finished")
    run_inline("run", *write_study(folder), "--name", "small", "--store", folder / "store.duckdb")
    return folder / "store.duckdb"


@pytest.fixture
def store_copy(finished_store, tmp_path):
    return Path(shutil.copy(finished_store, tmp_path / "store.duckdb"))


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


@pytest.fixture(scope="session")
def small_model(require):
    """The name of a real masked language model. Its 268 MB are downloaded once."""
    name = "distilbert/distilbert-base-uncased"
    return _resource(lambda: find_model(name, "embeddings").name, require)
