import pytest
from made_up import write_mixed, write_planted

from commands import run_inline


@pytest.fixture(scope="session")
def mixed(tmp_path_factory):
    """A store with the studies `rfe`, `forward` and, newest, `mixed`, beside their inputs."""
    folder = tmp_path_factory.mktemp("mixed")
    common = [*write_mixed(folder), "--store", folder / "store.duckdb"]
    run_inline("rfe", *common, "--name", "rfe")
    run_inline("run", *common, "--name", "forward", "--strategy", "forward", "--by", "combo")
    run_inline("run", *common, "--name", "mixed")
    return folder / "store.duckdb"


@pytest.fixture(scope="session")
def planted(tmp_path_factory):
    """A table with grouped rows, cross-validated twice, with a holdout."""
    folder = tmp_path_factory.mktemp("planted")
    options = ["--repeats", 2, "--holdout", 0.2, "--store", folder / "store.duckdb"]
    run_inline("run", *write_planted(folder / "planted.csv"), *options)
    return folder / "store.duckdb"
