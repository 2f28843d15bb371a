"""Worker processes that die alone and never outlive their parent.

The pools of the standard library and of loky fail every pending task when one worker is killed, and
leave workers behind when the parent is. Here a death fails one step, and `guardian.py` ends what is left.

A worker is sent its executor, and then one step at a time, pickled through its standard input. It replies
with text while a step makes progress, and with None when the step has ended. An InputError as its reply stops
all the work.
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
from typing import Any

from threadpoolctl import threadpool_limits

from hashbench.core import progress
from hashbench.core.errors import InputError
from hashbench.experiment.running import guardian
from hashbench.experiment.running.executor import Executor

Batch = Sequence[Any]
"""Steps that one worker does in order. A step is whatever `Executor.carry_out` takes."""

_THREAD_SETTINGS = ("OMP_NUM", "OPENBLAS_NUM", "MKL_NUM", "BLIS_NUM", "NUMBA_NUM", "VECLIB_MAXIMUM")


def thread_settings(threads: int) -> dict[str, str]:
    """Return the environment variables that give numerical libraries this many threads."""
    return {f"{name}_THREADS": str(threads) for name in _THREAD_SETTINGS}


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
    """The parent's side of one worker process."""

    def __init__(self, replies: SimpleQueue[tuple["_Worker", Any]], pool_mark: str, threads: int, slot: int):
        """`slot` is its number among the living workers, by which it picks a GPU."""
        self.slot = slot
        self.steps: deque[Any] = deque()
        self._mark = f"{pool_mark}-{uuid.uuid4().hex}"
        self._replies = replies
        self._requests: SimpleQueue[bytes | None] = SimpleQueue()
        environment = thread_settings(threads)
        environment |= {"PYTHONHASHSEED": "0", "HASHBENCH_SLOT": str(slot), guardian.MARK: self._mark}
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-u", "-c", f"from {__name__} import serve; serve({threads})"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | environment,
            start_new_session=True,  # Ctrl-C reaches the parent alone, which then stops the workers.
        )
        for target in self._write_requests, self._read_replies, self._await_death:
            threading.Thread(target=target, daemon=True).start()

    def send(self, request: bytes) -> None:
        self._requests.put(request)

    def start_next(self) -> None:
        self.send(pickle.dumps(self.steps[0]))

    def stop(self) -> None:
        guardian.end_marked(self._mark)
        guardian.end_group(self._process.pid)
        self._process.kill()
        self._process.wait()
        self._requests.put(None)

    def _write_requests(self) -> None:
        """A long request waits until the worker has started, and must not hold up the other workers."""
        assert self._process.stdin
        with suppress(OSError), self._process.stdin as pipe:  # A dead worker's pipe gives an OSError.
            for request in iter(self._requests.get, None):
                pipe.write(request)
                pipe.flush()

    def _read_replies(self) -> None:
        assert self._process.stdout
        with self._process.stdout as pipe, suppress(EOFError, OSError, pickle.UnpicklingError):
            while True:
                self._replies.put((self, pickle.load(pipe)))

    def _await_death(self) -> None:
        """A method's own children can hold the pipe open, so the end of the replies does not show a death."""
        self._replies.put((self, _Died(self._process.wait())))


class _Pool:
    def __init__(self, executor: Executor, size: int, threads: int):
        self.mark = uuid.uuid4().hex
        self.workers: list[_Worker] = []
        self._executor = executor
        self._pickled_executor = pickle.dumps(executor)
        self._size = size
        self._threads = threads
        self._replies: SimpleQueue[tuple[_Worker, Any]] = SimpleQueue()

    def run(
        self, batches: Sequence[Batch], on_step_end: Callable[[Any], None], on_progress: Callable[[str], None]
    ) -> None:
        waiting = deque(batches)
        while waiting or any(worker.steps for worker in self.workers):
            free_worker = self._free_worker() if waiting else None
            if free_worker:
                free_worker.steps.extend(waiting.popleft())
                free_worker.start_next()
                continue
            worker, reply = self._next_reply()
            if isinstance(reply, InputError):
                raise reply
            if isinstance(reply, str):
                on_progress(reply)
                continue
            step = worker.steps.popleft() if worker.steps else None
            if isinstance(reply, _Died):
                worker.stop()
                self.workers.remove(worker)
                if worker.steps:
                    waiting.appendleft(worker.steps)
                if step:
                    self._executor.died(step, _how_it_died(reply.status))
            elif worker.steps:
                worker.start_next()
            if step:
                on_step_end(step)

    def _free_worker(self) -> _Worker | None:
        """Return an idle worker, or start another if the pool has room."""
        idle = [worker for worker in self.workers if not worker.steps]
        if idle:
            return idle[-1]
        if len(self.workers) == self._size:
            return None
        free_slots = set(range(len(self.workers) + 1)) - {worker.slot for worker in self.workers}
        worker = _Worker(self._replies, self.mark, self._threads, min(free_slots))
        self.workers.append(worker)
        worker.send(self._pickled_executor)
        return worker

    def _next_reply(self) -> tuple[_Worker, Any]:
        while True:
            with suppress(Empty):  # On Windows, Ctrl-C does not interrupt a wait with no end.
                worker, reply = self._replies.get(timeout=1)
                if worker in self.workers:
                    return worker, reply


def run_phases(
    executor: Executor,
    phases: Sequence[Sequence[Batch]],
    workers: int,
    threads: int,
    on_step_end: Callable[[Any], None],
    on_progress: Callable[[str], None],
) -> None:
    """Run each phase's batches side by side. A phase begins when the one before it has ended."""
    pool = _Pool(executor, workers, threads)
    guardian_command = [sys.executable, "-P", guardian.__file__, pool.mark]
    with subprocess.Popen(guardian_command, stdin=subprocess.PIPE, start_new_session=True):
        try:
            for batches in phases:
                pool.run(batches, on_step_end, on_progress)
        finally:
            for worker in pool.workers:
                worker.stop()


def _how_it_died(status: int) -> str:
    if status >= 0:
        return f"exited with status {status}"
    advice = ". If memory ran out, lower --jobs or ask for more memory" if status == -9 else ""
    return f"was killed by signal {-status} ({signal.strsignal(-status)}){advice}"


def serve(threads: int) -> None:
    """The whole life of a worker process."""
    # The pipes move out of the way, so that a method which reads or prints cannot disturb them.
    request_pipe = os.fdopen(os.dup(0), "rb")
    reply_pipe = os.fdopen(os.dup(1), "wb", buffering=0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    faulthandler.enable()
    if sys.platform == "win32":  # There, Ctrl-C reaches every process of the console.
        signal.signal(signal.SIGINT, signal.SIG_IGN)
    requests: SimpleQueue[Any] = SimpleQueue()

    def read_requests() -> None:
        try:
            while True:
                requests.put(pickle.load(request_pipe))
        finally:  # The parent has gone.
            guardian.end_group(os.getpid())
            os._exit(1)

    def reply(message: object) -> None:
        with suppress(OSError):
            reply_pipe.write(pickle.dumps(message))

    threading.Thread(target=read_requests, daemon=True).start()
    progress.listeners.append(reply)
    threadpool_limits(threads)
    executor: Executor = requests.get()
    while True:
        try:
            executor.carry_out(requests.get())
        except InputError as error:
            reply(error)
        else:
            reply(None)
