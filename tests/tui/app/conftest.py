import shutil
from pathlib import Path

import pytest

from commands import run_inline, write_study


@pytest.fixture(autouse=True)
def own_folders(tmp_path, monkeypatch):
    """No test sees the developer's preferences, or leaves an export behind."""
    monkeypatch.setattr("click.get_app_dir", lambda name: tmp_path / "preferences")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "preferences"))
    monkeypatch.delenv("NO_COLOR", raising=False)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def gate(tmp_path, monkeypatch):
    """The file that says how many fits `gated.Gated` may make."""
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parent))
    (tmp_path / "gate").write_text("0")
    return tmp_path / "gate"


@pytest.fixture(scope="session")
def coded_store(tmp_path_factory):
    """A finished study with a holdout, whose sets have the codes of the built-in rules."""
    folder = tmp_path_factory.mktemp("coded")
    inputs = write_study(folder, datasets=("above", "over", "under"))
    codes = {
        "f0:": "hr:",
        "f1:": "h:",
        "f2:": "wl:",
        ":e0:": ":ah:",
        ":e1:": ":l:",
        ":e2:": ":pos:",
    }
    for file in folder.glob("*/*.feats"):
        text = file.read_text()
        for made_up, code in codes.items():
            text = text.replace(made_up, code)
        file.write_text(text)
    store = folder / "store.duckdb"
    run_inline(
        "run", *inputs, "--holdout", "0.25", "--name", "senses", "--jobs", 1, "--store", store
    )
    return store


@pytest.fixture
def store(coded_store, tmp_path):
    return Path(shutil.copy(coded_store, tmp_path / "prepablate.duckdb"))
