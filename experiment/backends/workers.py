"""Worker processes that die alone and never outlive their parent.

The pools of the standard library and of loky fail every pending task when one worker is killed, and
leave workers behind when the parent is. Here a worker exits as soon as its input pipe closes.
"""

import faulthandler
import os
import pickle
import signal
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from queue import SimpleQueue
from typing import Any, Protocol

from threadpoolctl import threadpool_limits

from hashbench.core.errors import InputError

_THREAD_SETTINGS = ("OMP_NUM", "OPENBLAS_NUM", "MKL_NUM", "BLIS_NUM", "NUMBA_NUM", "VECLIB_MAXIMUM")


class Step(Protocol):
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


class _Worker:
    def __init__(self, replies: SimpleQueue[tuple["_Worker", Any]]):
        self.steps: deque[Step] = deque()
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-u", "-c", f"from {__name__} import serve; serve()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {f"{name}_THREADS": "1" for name in _THREAD_SETTINGS} | {"PYTHONHASHSEED": "0"},
            start_new_session=True,  # Ctrl-C reaches the parent alone, which then stops the workers.
        )
        threading.Thread(target=self._listen, args=(replies,), daemon=True).start()

    def _listen(self, replies: SimpleQueue[tuple["_Worker", Any]]) -> None:
        assert self.process.stdout
        with self.process.stdout, suppress(EOFError, pickle.UnpicklingError):
            while True:
                replies.put((self, pickle.load(self.process.stdout)))
        replies.put((self, self.process.wait()))

    def start_next(self) -> None:
        assert self.process.stdin
        with suppress(BrokenPipeError):  # The listener reports the death.
            self.process.stdin.write(pickle.dumps(self.steps[0]))
            self.process.stdin.flush()

    def stop(self) -> None:
        assert self.process.stdin
        self.process.kill()
        self.process.wait()
        with suppress(BrokenPipeError):
            self.process.stdin.close()


def run_phases(
    phases: Sequence[Sequence[Sequence[Step]]], count: int, finished: Callable[[Step], None]
) -> None:
    """Run each phase's batches on `count` workers. A batch's steps run in order, in one worker."""
    replies: SimpleQueue[tuple[_Worker, Any]] = SimpleQueue()
    workers: list[_Worker] = []
    try:
        for phase in phases:
            waiting = deque(phase)
            while waiting or any(worker.steps for worker in workers):
                idle = [worker for worker in workers if not worker.steps]
                if waiting and (idle or len(workers) < count):
                    if not idle:
                        workers.append(_Worker(replies))
                    worker = (idle or workers)[-1]
                    worker.steps.extend(waiting.popleft())
                    worker.start_next()
                    continue
                worker, reply = replies.get()
                if isinstance(reply, InputError):
                    raise reply
                step = worker.steps.popleft() if worker.steps else None
                if isinstance(reply, int):
                    worker.stop()
                    workers.remove(worker)
                    waiting.extendleft([worker.steps] if worker.steps else [])
                    if step:
                        step.died(_death(reply))
                elif worker.steps:
                    worker.start_next()
                if step:
                    finished(step)
    finally:
        for worker in workers:
            worker.stop()


def _death(status: int) -> str:
    if status >= 0:
        return f"exited with status {status}"
    advice = "; if memory ran out, lower --jobs or ask for more" if status == -9 else ""
    return f"was killed by signal {-status} ({signal.strsignal(-status)}){advice}"


def serve() -> None:
    """A worker's whole life."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb", buffering=0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    faulthandler.enable()
    steps: SimpleQueue[Step] = SimpleQueue()

    def listen() -> None:
        try:
            while True:
                steps.put(pickle.load(requests))
        finally:
            os._exit(1)

    threading.Thread(target=listen, daemon=True).start()
    threadpool_limits(1)
    while True:
        reply = None
        try:
            steps.get()()
        except InputError as error:
            reply = error
        with suppress(BrokenPipeError):
            replies.write(pickle.dumps(reply))
