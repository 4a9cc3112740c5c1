"""Temporary folders go, however their process ends."""

import signal
import sys
from pathlib import Path

import pytest

from commands import started
from prepablate_store.scratch import scratch_folder

HOLDER = """
import pathlib, sys, time
from prepablate_store.scratch import scratch_folder
with scratch_folder(pathlib.Path(sys.argv[1])) as folder:
    (folder / "copy").touch()
    print(folder, flush=True)
    time.sleep(60)
"""


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_folder_outlives_its_process_only_until_the_next_is_made(tmp_path, number):
    (users_own := tmp_path / "prepablate-results").mkdir()
    with started(tmp_path, program=[sys.executable, "-c", HOLDER]) as holder:
        folder = Path(holder.stdout.readline().strip())
        with scratch_folder(tmp_path):
            assert (folder / "copy").exists()
        holder.send_signal(number)
        assert holder.wait() == -number
    assert folder.exists() == (number == signal.SIGKILL)
    with scratch_folder(tmp_path):
        pass
    assert list(tmp_path.iterdir()) == [users_own]
