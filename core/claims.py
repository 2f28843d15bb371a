"""Letting one process build a file while the others that need it wait.

A claim is a hidden file beside the one that is being built. It is no lock, and nothing depends on it for
being right. A claim whose owner has died, or has shown no sign of life for a while, is removed. At worst,
the work is done twice.
"""

import os
import platform
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from hashbench.core.errors import StorageError
from hashbench.core.files import delete

_POLL_SECONDS = 0.1
_HEARTBEAT_SECONDS = 2.0
_MAX_SILENT_SECONDS = 90.0
"""NFS can take 60 seconds to show that a file was touched."""


@dataclass(frozen=True)
class _State:
    """What a claim's file showed at one moment."""

    owner: str
    """The host and the process id, and on a second line a token that no other claim has.

    This is empty until the owner has written it.
    """
    touched: int


@contextmanager
def claimed(path: Path) -> Iterator[None]:
    """Wait until no other live process is building this file, and keep others waiting during the block."""
    with _holding(path.with_name(f".{path.name}.claim")):
        yield


@contextmanager
def _holding(claim: Path) -> Iterator[None]:
    owner = f"{platform.node()} {os.getpid()}\n{uuid.uuid4().hex}"
    # Where claims cannot be written or removed, the work goes ahead without one. If the file itself cannot
    # be written either, that error says what is wrong.
    with suppress(OSError, StorageError):
        claim.parent.mkdir(parents=True, exist_ok=True)
        while not _create(claim, owner) and os.access(claim.parent, os.W_OK):
            if abandoned := _wait_for(claim):
                _remove_abandoned(claim, abandoned)
    done = threading.Event()
    threading.Thread(target=_show_life, args=(claim, owner, done), daemon=True).start()
    try:
        yield
    finally:
        done.set()
        with suppress(OSError, StorageError):
            if _belongs_to(claim, owner):
                delete(claim)


def _create(claim: Path, owner: str) -> bool:
    """Make the claim unless there is one, and return whether it was made."""
    try:
        file = claim.open("xb")
    except FileExistsError:
        return False
    try:
        with file:
            file.write(owner.encode())
    except OSError:
        claim.unlink()  # On a full disk, an empty claim would keep the others waiting.
        raise
    return True


def _wait_for(claim: Path) -> _State | None:
    """Wait until the claim is gone or abandoned. Return the state of an abandoned claim, or else None."""
    previous = None
    last_change = time.monotonic()
    while state := _read(claim):
        if state != previous:
            previous = state
            last_change = time.monotonic()
        if _has_died(state.owner) or time.monotonic() - last_change >= _MAX_SILENT_SECONDS:
            return state
        time.sleep(_POLL_SECONDS)
    return None


def _remove_abandoned(claim: Path, abandoned: _State) -> None:
    """Remove the claim if it is still the abandoned one.

    Another waiter may have replaced it with a live claim meanwhile. So waiters take turns to look again and
    remove it, under a second claim. A waiter that dies during its turn is handled as any dead owner is.
    """
    with _holding(claim.with_name(f"{claim.name}.removal")):
        if _read(claim) == abandoned:
            delete(claim)


def _show_life(claim: Path, owner: str, done: threading.Event) -> None:
    while not done.wait(_HEARTBEAT_SECONDS):
        with suppress(OSError):
            if _belongs_to(claim, owner):
                os.utime(claim)


def _belongs_to(claim: Path, owner: str) -> bool:
    state = _read(claim)
    return state is not None and state.owner == owner


def _read(claim: Path) -> _State | None:
    """Return the claim's state, or None if there is no claim."""
    owner = ""
    with suppress(OSError):  # Another user's claim may be unreadable, but it still shows signs of life.
        owner = claim.read_bytes().decode(errors="replace")
    try:
        return _State(owner, claim.lstat().st_mtime_ns)
    except FileNotFoundError:
        return None


def _has_died(owner: str) -> bool:
    """Only a process of this host can be known to have died."""
    host, _, process_id = owner.partition("\n")[0].rpartition(" ")
    if host != platform.node() or not process_id.isdecimal():
        return False
    try:
        return bool(psutil.Process(int(process_id)).status() == psutil.STATUS_ZOMBIE)
    except psutil.NoSuchProcess:
        return True
    except psutil.AccessDenied:
        return False
