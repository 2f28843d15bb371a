"""Progress on stderr: a bar on a terminal, and occasional plain lines in a log."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

import click
from tqdm import tqdm

_MAX_COUNT_LINES = 10
_MIN_SECONDS_BETWEEN_COUNTS = 5
_MIN_SECONDS_BETWEEN_STEPS = 20
_BAR_REFRESH_SECONDS = 0.2


class Progress:
    def __init__(self, total: int, unit: str):
        self._unit = unit
        self._is_terminal = sys.stderr.isatty()
        # With nothing to count there is no bar, and the line shows only the present step.
        bar_format = None if total else "{desc}"
        self.bar = tqdm(
            total=total,
            unit=unit,
            disable=not self._is_terminal,
            smoothing=0,
            bar_format=bar_format,
            leave=bool(total),
        )
        self._total = total
        self._done = 0
        self._printed_count = 0
        self._start = time.monotonic()
        self._count_printed_at = self._start
        self._step_shown_at = self._start

    def advance(self, count: int = 1) -> None:
        self.bar.postfix = None
        self.reach(self._done + count)

    def show_step(self, text: str) -> None:
        """Show the progress of a long step inside a run. A log gets fewer such lines as time passes."""
        now = time.monotonic()
        log_pause = max(_MIN_SECONDS_BETWEEN_STEPS, (now - self._start) / _MAX_COUNT_LINES)
        pause = _BAR_REFRESH_SECONDS if self._is_terminal else log_pause
        if now - self._step_shown_at < pause:
            return
        self._step_shown_at = now
        if not self._is_terminal:
            click.echo(text, err=True)
        elif self._total:
            self.bar.set_postfix_str(text)
        else:
            self.bar.set_description_str(text)

    def reach(self, done: int) -> None:
        self.bar.update(done - self._done)
        self._done = done
        if self._is_terminal or done == self._printed_count:
            return
        now = time.monotonic()
        has_advanced = done - self._printed_count >= self._total / _MAX_COUNT_LINES
        has_waited = now - self._count_printed_at >= _MIN_SECONDS_BETWEEN_COUNTS
        if (has_advanced and has_waited) or done == self._total:
            click.echo(
                f"{done}/{self._total} {self._unit}s after {tqdm.format_interval(now - self._start)}",
                err=True,
            )
            self._printed_count = done
            self._count_printed_at = now


@contextmanager
def progress(total: int, unit: str = "run") -> Iterator[Progress]:
    shown = Progress(total, unit)
    with shown.bar:
        yield shown
