"""Progress on stderr: a bar on a terminal, and occasional plain lines in a log."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

import click
from tqdm import tqdm

_QUIET_SECONDS = 5
_NEWS_SECONDS = 20
_LINES = 10


class Progress:
    def __init__(self, total: int):
        self.bar = tqdm(total=total, unit="run", disable=not sys.stderr.isatty(), smoothing=0)
        self._total, self._done, self._told = total, 0, 0
        self._start = self._last = self._informed = time.monotonic()

    def advance(self) -> None:
        self.bar.postfix = None
        self.reach(self._done + 1)

    def inform(self, news: str) -> None:
        """Of a long step inside a run."""
        now = time.monotonic()
        pause = max(_NEWS_SECONDS, (now - self._start) / _LINES) if self.bar.disable else 0.2
        if now - self._informed < pause:
            return
        self._informed = now
        if self.bar.disable:
            click.echo(news, err=True)
        else:
            self.bar.set_postfix_str(news)

    def reach(self, done: int) -> None:
        self.bar.update(done - self._done)
        self._done, now = done, time.monotonic()
        due = _LINES * (done - self._told) >= self._total and now - self._last >= _QUIET_SECONDS
        if self.bar.disable and (due or self._told < done == self._total):
            click.echo(f"{done}/{self._total} runs after {tqdm.format_interval(now - self._start)}", err=True)
            self._told, self._last = done, now


@contextmanager
def progress(total: int) -> Iterator[Progress]:
    shown = Progress(total)
    with shown.bar:
        yield shown
