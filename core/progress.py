"""How far a long step has come. A worker passes this on to its command; elsewhere it goes nowhere."""

from collections.abc import Callable

listeners: list[Callable[[str], None]] = []


def report_progress(task: str, done: int, total: int) -> None:
    for listener in listeners:
        listener(f"{task}: {done / total:.0%}")
