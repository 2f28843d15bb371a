"""Reporting how far a long step has come.

A worker process adds a listener, which sends each report to the main process. With no listener, a report
has no effect.
"""

from collections.abc import Callable

listeners: list[Callable[[str], None]] = []


def report_progress(task: str, done: int, total: int) -> None:
    for listener in listeners:
        listener(f"{task}: {done / total:.0%}")
