"""Worker processes that die alone and never outlive their parent.

The pools of the standard library and of loky fail every pending task when one worker is killed, and
leave workers behind when the parent is. Here a death fails one step, and `guardian.py` ends what is left.
"""

import faulthandler
import os
import pickle
import signal
import subprocess
import sys
import threading
import uuid
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from queue import Empty, SimpleQueue
from typing import Any, Protocol

from threadpoolctl import threadpool_limits

from hashbench.core import progress
from hashbench.core.errors import InputError
from hashbench.experiment.backends import guardian

_THREAD_SETTINGS = ("OMP_NUM", "OPENBLAS_NUM", "MKL_NUM", "BLIS_NUM", "NUMBA_NUM", "VECLIB_MAXIMUM")


class Errand(Protocol):
    def __call__(self) -> None:
        """Runs in a worker. An InputError stops all work."""

    def died(self, how: str) -> None:
        """Runs in the parent if the worker died during this step."""


class Terminated(KeyboardInterrupt):
    """SIGTERM arrived."""


@contextmanager
def terminable() -> Iterator[None]:
    """Treat SIGTERM like Ctrl-C."""

    def stop(*_: Any) -> None:
        raise Terminated

    previous = signal.signal(signal.SIGTERM, stop)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, previous)


@dataclass(frozen=True)
class _Died:
    status: int


class _Worker:
    def __init__(self, replies: SimpleQueue[tuple["_Worker", Any]], command: str, threads: int, slot: int):
        """`slot` is its number among the living workers, by which it picks a GPU."""
        self.slot = slot
        self.steps: deque[Errand] = deque()
        self.mark = f"{command}-{uuid.uuid4().hex}"
        settings = {f"{name}_THREADS": str(threads) for name in _THREAD_SETTINGS}
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-u", "-c", f"from {__name__} import serve; serve({threads})"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ
            | settings
            | {"PYTHONHASHSEED": "0", "HASHBENCH_SLOT": str(slot), guardian.MARK: self.mark},
            start_new_session=True,  # Ctrl-C reaches the parent alone, which then stops the workers.
        )
        # A method's own children can hold the pipe open, so its end does not show the worker's.
        for watch in self._listen, self._await_death:
            threading.Thread(target=watch, args=(replies,), daemon=True).start()

    def _listen(self, replies: SimpleQueue[tuple["_Worker", Any]]) -> None:
        assert self.process.stdout
        with self.process.stdout, suppress(EOFError, OSError, pickle.UnpicklingError):
            while True:
                replies.put((self, pickle.load(self.process.stdout)))

    def _await_death(self, replies: SimpleQueue[tuple["_Worker", Any]]) -> None:
        replies.put((self, _Died(self.process.wait())))

    def start_next(self) -> None:
        assert self.process.stdin
        with suppress(OSError):  # A dead worker's pipe gives EPIPE, or EINVAL on Windows.
            self.process.stdin.write(pickle.dumps(self.steps[0]))
            self.process.stdin.flush()

    def stop(self) -> None:
        assert self.process.stdin
        guardian.end_marked(self.mark)
        guardian.end_group(self.process.pid)
        self.process.kill()
        self.process.wait()
        with suppress(OSError):
            self.process.stdin.close()


class _Pool:
    def __init__(self, size: int, threads: int, command: str):
        self._size, self._threads, self._command = size, threads, command
        self._replies: SimpleQueue[tuple[_Worker, Any]] = SimpleQueue()
        self.workers: list[_Worker] = []

    def run(self, batches: Sequence[Sequence[Errand]], heard: Callable[[Errand | str], None]) -> None:
        waiting = deque(batches)
        while waiting or any(worker.steps for worker in self.workers):
            if waiting and (free := self._free_worker()):
                free.steps.extend(waiting.popleft())
                free.start_next()
                continue
            worker, reply = self._next_reply()
            if isinstance(reply, InputError):
                raise reply
            if isinstance(reply, str):
                heard(reply)
                continue
            step = worker.steps.popleft() if worker.steps else None
            if isinstance(reply, _Died):
                worker.stop()
                self.workers.remove(worker)
                if worker.steps:
                    waiting.appendleft(worker.steps)
                if step:
                    step.died(_death(reply.status))
            elif worker.steps:
                worker.start_next()
            if step:
                heard(step)

    def _free_worker(self) -> _Worker | None:
        idle = [worker for worker in self.workers if not worker.steps]
        if not idle and len(self.workers) < self._size:
            slot = min(set(range(len(self.workers) + 1)) - {worker.slot for worker in self.workers})
            self.workers.append(_Worker(self._replies, self._command, self._threads, slot))
            return self.workers[-1]
        return idle[-1] if idle else None

    def _next_reply(self) -> tuple[_Worker, Any]:
        while True:
            with suppress(Empty):  # On Windows, Ctrl-C does not interrupt a wait with no end.
                worker, reply = self._replies.get(timeout=1)
                if worker in self.workers:
                    return worker, reply


def run_phases(
    phases: Sequence[Sequence[Sequence[Errand]]],
    count: int,
    heard: Callable[[Errand | str], None],
    threads: int = 1,
) -> None:
    """Run each phase's batches on `count` workers. A batch's steps run in order, in one worker.

    `heard` gets each step that has ended, and the progress that steps report.
    """
    command = uuid.uuid4().hex
    pool = _Pool(count, threads, command)
    watching = [sys.executable, "-P", guardian.__file__, command]
    with subprocess.Popen(watching, stdin=subprocess.PIPE, start_new_session=True):
        try:
            for batches in phases:
                pool.run(batches, heard)
        finally:
            for worker in pool.workers:
                worker.stop()


def _death(status: int) -> str:
    if status >= 0:
        return f"exited with status {status}"
    advice = "; if memory ran out, lower --jobs or ask for more" if status == -9 else ""
    return f"was killed by signal {-status} ({signal.strsignal(-status)}){advice}"


def serve(threads: int) -> None:
    """A worker's whole life."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb", buffering=0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    faulthandler.enable()
    if sys.platform == "win32":  # There, Ctrl-C reaches every process of the console.
        signal.signal(signal.SIGINT, signal.SIG_IGN)
    steps: SimpleQueue[Errand] = SimpleQueue()

    def listen() -> None:
        try:
            while True:
                steps.put(pickle.load(requests))
        finally:
            guardian.end_group(os.getpid())
            os._exit(1)

    threading.Thread(target=listen, daemon=True).start()

    def send(reply: object) -> None:
        with suppress(OSError):
            replies.write(pickle.dumps(reply))

    progress.listeners.append(send)
    threadpool_limits(threads)
    while True:
        reply = None
        try:
            steps.get()()
        except InputError as error:
            reply = error
        send(reply)
