"""A store that others want too: programs, engines, hosts and users, alive or long dead."""

import json
import os
import shutil
import signal
import socket
import stat
import subprocess
import sys
import tempfile
import threading
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path

import pytest
from watching import stored_fits

from commands import assert_same_results, rows, run_inline, started, wait_for, write_study
from prepablate_store import channel
from prepablate_store.errors import StoreError
from prepablate_store.lock import Owner, lock_path, recorded_owner
from prepablate_store.ownership import Ownership
from prepablate_store.reader import Activity
from prepablate_store.store import Store
from prepablate_store.user_sql import user_connection

NOBODY = 65534
NOTEBOOK = "import duckdb, sys; c = duckdb.connect(sys.argv[1]); print(flush=True); input()"
OWNER = """
import pathlib, sys
from prepablate_store.ownership import Ownership
from prepablate_store.reader import Activity
with Ownership.acquire(pathlib.Path(sys.argv[1])) as ownership:
    ownership.serve(Activity, {})
    print(flush=True)
    input()
"""


@contextmanager
def holding(store, script):
    with started(store, program=[sys.executable, "-c", script], stdin=subprocess.PIPE) as process:
        assert process.stdout.readline() == "\n"
        yield process


def new_study(tmp_path, store):
    return ["run", *write_study(tmp_path / "new", ["gamma"]), "--by", "wfr", "--store", store]


def leave_record(store, **changes):
    """The lock file of an owner that died, with this live process's id."""
    lock_path(store).touch()
    owner = Owner(socket.gethostname(), os.getpid(), "/gone/s", lock_path(store).stat().st_ino)
    lock_path(store).write_text(json.dumps(asdict(replace(owner, **changes))))


def test_a_program_that_holds_the_file_is_named(store_copy, tmp_path, impatient):
    with holding(store_copy, NOTEBOOK) as notebook:
        for command in new_study(tmp_path, store_copy), ["status"], ["sql", "FROM fits"]:
            # A dead engine's record must not take the blame.
            leave_record(store_copy)
            said = run_inline(*command, "--store", store_copy, status=1).stderr
            assert f"(PID {notebook.pid})" in said
            assert "Close it there" in said


def test_a_program_that_lets_go_soon_is_waited_for(store_copy, tmp_path):
    with holding(store_copy, NOTEBOOK) as notebook:

        def let_go():
            wait_for(lambda: recorded_owner(store_copy))
            notebook.kill()

        threading.Thread(target=let_go).start()
        run_inline(*new_study(tmp_path, store_copy))
    assert len(rows(store_copy, "FROM studies WHERE status = 'finished'")) == 2


def test_of_two_engines_at_once_one_owns_the_store_and_both_studies_finish(gated, tmp_path):
    other = [*gated.arguments, "--by", "fer", "--name", "other"]
    with (
        started("run", *gated.arguments, "--jobs", 1, env=gated.environment()) as first,
        started("run", *other, "--jobs", 1, env=gated.environment()) as second,
    ):
        wait_for(lambda: stored_fits(gated.store) and len(rows(gated.store, "FROM studies")) == 2)
        owner = Store(gated.store).engine()
        gated.gate.unlink()
        said = {each.pid: each.communicate(timeout=200)[1] for each in (first, second)}
    assert (first.returncode, second.returncode) == (0, 0), said
    assert ["Queued with" in said[pid] for pid in said] == [pid != owner.pid for pid in said]
    Store(gated.store).delete_study("other")
    assert_same_results(gated.store, gated.uninterrupted)


def test_a_stale_socket_and_a_reused_process_id_mislead_nobody(store_copy, tmp_path):
    with holding(store_copy, OWNER):
        dead = recorded_owner(store_copy)
    leave_record(store_copy, address=dead.address)
    assert Path(dead.address).is_socket()
    assert "No engine is running" in run_inline("status", "--store", store_copy).stdout
    assert "No engine is running" in run_inline("stop", "--store", store_copy).stderr
    run_inline(*new_study(tmp_path, store_copy))
    assert not Path(dead.address).parent.exists()


@pytest.mark.parametrize("name", ["precious", "prepablate-data"])
def test_a_record_cannot_have_other_folders_cleared_away(store_copy, tmp_path, name):
    (tmp_path / name).mkdir(mode=0o700)
    leave_record(store_copy, address=str(tmp_path / name / "engine.sock"))
    with Ownership.acquire(store_copy):
        assert (tmp_path / name).is_dir()


def test_a_link_in_the_place_of_the_log_is_not_written_through(store_copy, tmp_path):
    (notes := tmp_path / "notes.txt").write_text("mine")
    Path(f"{store_copy}.wal").symlink_to(notes)
    with pytest.raises(StoreError, match="is a link"):
        Ownership.acquire(store_copy)
    assert notes.read_text() == "mine"


def test_a_copy_of_a_live_store_does_not_lead_to_its_engine(store_copy, tmp_path_factory):
    with holding(store_copy, OWNER) as owner:
        folder = tmp_path_factory.mktemp("copy")
        copy = shutil.copytree(store_copy.parent, folder, dirs_exist_ok=True) / store_copy.name
        assert Store(copy).engine() is None
        Store(copy).delete_study("small")
        assert Store(store_copy).engine().pid == owner.pid
        assert rows(store_copy, "FROM studies")


def test_an_engine_is_reached_after_its_host_is_renamed(store_copy, monkeypatch):
    with holding(store_copy, OWNER) as owner:
        monkeypatch.setattr(socket, "gethostname", lambda: "on-another-network")
        assert f"process {owner.pid}" in run_inline("status", "--store", store_copy).stdout


def test_a_suspended_engine_is_named(store_copy, monkeypatch):
    monkeypatch.setattr(channel, "GREETING_SECONDS", 0.1)
    with holding(store_copy, OWNER) as owner:
        owner.send_signal(signal.SIGSTOP)
        os.waitpid(owner.pid, os.WUNTRACED)
        said = run_inline("stop", "--store", store_copy, status=1).stderr
        assert f"kill -CONT {owner.pid}" in said


def test_another_host_is_respected_while_it_lives_even_if_locks_are_not_shared(
    store_copy, tmp_path, request
):
    leave_record(store_copy, host="node7", pid=42)
    before, dead = store_copy.read_bytes(), threading.Event()

    def beat():
        while not dead.wait(0.05):
            os.utime(lock_path(store_copy))

    threading.Thread(target=beat, daemon=True).start()
    request.addfinalizer(dead.set)
    said = run_inline(*new_study(tmp_path, store_copy), status=1).stderr
    assert "owned by process 42 on node7" in said
    assert store_copy.read_bytes() == before
    dead.set()
    request.getfixturevalue("impatient")
    run_inline(*new_study(tmp_path, store_copy))


def test_an_owner_shows_life_and_keeps_its_socket_private(store_copy):
    with Ownership.acquire(store_copy) as ownership:
        ownership.serve(Activity, {})
        address = Path(recorded_owner(store_copy).address)
        assert stat.S_IMODE(address.parent.stat().st_mode) == 0o700
        assert len(bytes(address)) < 104
        for path in lock_path(store_copy), address:
            os.utime(path, (0, 0))
        wait_for(lambda: lock_path(store_copy).stat().st_mtime and address.stat().st_mtime)


def test_a_snapshot_is_as_private_as_its_store(store_copy, tmp_path):
    store_copy.chmod(0o400)
    run_inline("snapshot", tmp_path / "copy.duckdb", "--store", store_copy)
    assert stat.S_IMODE((tmp_path / "copy.duckdb").stat().st_mode) == 0o600


@pytest.fixture
def public_store(finished_store):
    """A store that every user can read, in a folder that only its owner can write."""
    if os.getuid() != 0:
        pytest.skip("needs the right to become another user")
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        Path(folder).chmod(0o755)
        store = Path(shutil.copy(finished_store, folder))
        store.chmod(0o644)
        yield store


def as_nobody(store, script):
    """What `script` prints. Its imports come first, since nobody may be unable to read them."""
    prelude = f"""
import os, socket, sys
from prepablate_store.errors import StoreError
from prepablate_store.errors import StoreError
from prepablate_store.lock import recorded_owner
from prepablate_store.reads.studies import list_studies
from prepablate_store.store import Store
import duckdb; duckdb.execute("SELECT now(), ?", [1]).fetchall()
store = Store(sys.argv[1])
def attempt(action):
    try:
        print(action())
    except (OSError, StoreError) as error:
        print(error)
os.setgroups([]); os.setgid({NOBODY}); os.setuid({NOBODY})
"""
    command = [sys.executable, "-c", prelude + script, store]
    return subprocess.check_output(command, text=True, timeout=100).splitlines()


def test_another_user_cannot_reach_the_engine_or_its_snapshots(public_store):
    script = """
address = recorded_owner(store.path).address
attempt(lambda: socket.socket(socket.AF_UNIX).connect(address))
attempt(lambda: os.listdir(os.path.dirname(address)))
attempt(lambda: os.listdir({spill!r}))
attempt(store.stop)
attempt(lambda: store.read(list_studies))
attempt(lambda: store.delete_study("small"))
"""
    with holding(public_store, OWNER) as owner, user_connection(Store(public_store)) as snapshot:
        [(spill,)] = snapshot.sql("SELECT current_setting('temp_directory')").fetchall()
        said = as_nobody(public_store, script.format(spill=spill))
        assert ["Permission denied" in line for line in said[:3]] == [True] * 3
        assert said[3] == "None"
        assert [f"owned by process {owner.pid}" in line for line in said[4:]] == [True] * 2
        assert Store(public_store).engine().pid == owner.pid


def test_a_read_only_store_is_read_and_not_written(public_store):
    script = """
attempt(lambda: store.read(list_studies)[0].status)
attempt(lambda: store.delete_study("small"))
"""
    assert as_nobody(public_store, script) == [
        "finished",
        f"{public_store} cannot be written: {public_store}.lock: Permission denied",
    ]
    public_store.parent.chmod(0o777)
    assert "is read-only" in as_nobody(public_store, script)[1]
    assert list(public_store.parent.iterdir()) == [public_store]
