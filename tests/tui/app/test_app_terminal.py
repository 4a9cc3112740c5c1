"""The app as a process, on a real pseudo-terminal."""

import os
import re
import select
import signal
import subprocess
import termios
from contextlib import suppress

import pytest
from driving import statuses

from commands import PREPABLATE, run_here, wait_for, write_study
from prepablate_store.store import Store

STORE = "prepablate.duckdb"


class Terminal:
    def __init__(self, *arguments, controlling=False, **environment):
        """Only a controlling terminal sends SIGHUP when it closes."""
        self.ours, theirs = os.openpty()
        termios.tcsetwinsize(theirs, (24, 80))
        self.output = b""
        self.process = subprocess.Popen(
            [*PREPABLATE, *map(str, arguments)],
            stdin=theirs,
            stdout=theirs,
            stderr=theirs,
            env=os.environ | {"TERM": "xterm-256color"} | environment,
            preexec_fn=(lambda: os.login_tty(os.dup(0))) if controlling else os.setsid,
        )
        os.close(theirs)

    def shows(self, text):
        def shown():
            with suppress(OSError):
                while select.select([self.ours], [], [], 0)[0]:
                    self.output += os.read(self.ours, 1 << 16)
            return text.encode() in self.output

        wait_for(shown)

    def press(self, keys):
        os.write(self.ours, keys.encode())


@pytest.fixture
def terminal():
    opened = []
    yield lambda *arguments, **options: opened.append(Terminal(*arguments, **options)) or opened[-1]
    for each in opened:
        each.process.kill()
        each.process.wait()
    Store(STORE).stop()


def test_the_engine_outlives_the_app_however_it_ends(tmp_path, gate, terminal):
    learner = ["--learner", "gated.Gated", "--param", f"gate={gate}", "--jobs", 1]
    first = terminal("run", *write_study(tmp_path), "--by", "wfr", "--name", "one", *learner)
    hung_up, unsignalled = terminal(controlling=True), terminal()
    first.shows("Candidates")
    first.press("q")
    first.shows("Leave it running")
    first.press("l")
    first.shows("Its engine goes on")
    assert first.process.wait(30) == 0

    for watcher in hung_up, unsignalled:
        watcher.shows("running")
        os.close(watcher.ours)
        assert watcher.process.wait(30) == 128 + signal.SIGHUP
    assert statuses(STORE) == {"one": "running"}
    gate.write_text("1000")
    wait_for(lambda: statuses(STORE) == {"one": "finished"})


def test_no_color_sends_no_colour(store, terminal):
    app = terminal(NO_COLOR="1")
    for keys, text in ("", "senses"), ("2", "Removals"), ("3", "Ranking by"), ("v", "needed less"):
        app.press(keys)
        app.shows(text)
    codes = {
        code
        for sequence in re.findall(rb"\x1b\[([\d;]*)m", app.output)
        for code in sequence.split(b";")
    }
    assert b"7" in codes
    assert codes <= {b"", b"0", b"1", b"2", b"3", b"4", b"7", b"39", b"49"}


def test_without_a_terminal_the_app_says_so():
    assert "needs a terminal" in run_here(status=1).stderr
