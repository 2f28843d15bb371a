"""One process builds a file while the others wait."""

import errno
import os
import platform
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from helpers import until

from hashbench.core import claims
from hashbench.core.claims import claimed

FILE = Path("x")
CLAIM = Path(".x.claim")


def leave_dead_claim(claim=CLAIM):
    with subprocess.Popen([sys.executable, "-c", ""]) as process:
        process.wait()
    claim.write_text(f"{platform.node()} {process.pid}")


class Waiter(threading.Thread):
    """This thread takes the claim, and holds it until it is told to leave."""

    def __init__(self):
        super().__init__(daemon=True)
        self.has_entered = threading.Event()
        self.may_leave = threading.Event()
        self.is_waiting = threading.Event()

    def run(self):
        with claimed(FILE):
            self.has_entered.set()
            self.may_leave.wait()

    def waits(self):
        until(lambda: self.is_waiting.is_set() or self.has_entered.is_set())
        return not self.has_entered.is_set()

    def finish(self):
        self.may_leave.set()
        self.join(120)
        assert self.has_entered.is_set()


@pytest.fixture(autouse=True)
def tell_of_waiting(monkeypatch):
    sleep = claims.time.sleep

    def telling(seconds):
        if isinstance(thread := threading.current_thread(), Waiter):
            thread.is_waiting.set()
        sleep(seconds)

    monkeypatch.setattr(claims.time, "sleep", telling)


def test_a_waiter_that_saw_a_dead_claim_leaves_the_claim_that_replaced_it(monkeypatch):
    leave_dead_claim()
    late = Waiter()
    has_looked = threading.Event()
    may_go_on = threading.Event()
    process = claims.psutil.Process

    def held_up(process_id):
        if threading.current_thread() is late and not has_looked.is_set():
            has_looked.set()
            may_go_on.wait()
        return process(process_id)

    monkeypatch.setattr(claims.psutil, "Process", held_up)
    late.start()
    until(has_looked.is_set)
    with claimed(FILE):
        may_go_on.set()
        assert late.waits()
    late.finish()
    assert not os.listdir()


def test_an_owner_leaves_a_claim_that_is_no_longer_its_own():
    with claimed(FILE):
        CLAIM.unlink()
        CLAIM.write_text("elsewhere 1")
    assert CLAIM.read_text() == "elsewhere 1"


def test_an_empty_claim_is_respected_until_it_has_been_silent_for_too_long(monkeypatch):
    CLAIM.touch()
    waiter = Waiter()
    waiter.start()
    assert waiter.waits()
    monkeypatch.setattr(claims, "_MAX_SILENT_SECONDS", 0)
    waiter.finish()


def test_a_waiter_that_died_while_removing_a_claim_is_outlived():
    leave_dead_claim()
    leave_dead_claim(Path(".x.claim.removal"))
    with claimed(FILE):
        assert os.listdir() == [CLAIM.name]
    assert not os.listdir()


@pytest.mark.parametrize("operation", ["open", "unlink"])
def test_the_work_goes_ahead_where_claims_cannot_be_changed(monkeypatch, operation):
    leave_dead_claim()

    def refuse(*arguments, **options):
        raise OSError(errno.EROFS, "Read-only file system")

    with monkeypatch.context() as patch:
        patch.setattr(Path, operation, refuse)
        with claimed(FILE):
            pass
    assert CLAIM.exists()


RACING = """
import os, sys
from pathlib import Path
from hashbench.core import claims

claims._POLL_SECONDS = 0.001
print(flush=True)
sys.stdin.read()
for number in range(100):
    with claims.claimed(Path(str(number))):
        if not os.path.exists(str(number)):
            with open("builds", "a") as builds:
                builds.write(f"{number} ")
            Path(str(number)).touch()
"""


def test_many_processes_that_meet_dead_claims_build_each_file_once():
    leave_dead_claim()
    for number in range(100):
        Path(f".{number}.claim").write_text(CLAIM.read_text())
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    processes = [subprocess.Popen([sys.executable, "-c", RACING], **pipes) for _ in range(8)]
    for process in processes:
        process.stdout.readline()
        process.stdout.close()
    for process in processes:
        process.stdin.close()
    assert [process.wait(300) for process in processes] == [0] * 8
    assert sorted(map(int, Path("builds").read_text().split())) == list(range(100))
