"""Ending every process that a command's workers started, even if the command itself is killed.

Each worker has a mark in its environment, which its own children inherit. Run as a script, this file waits
until its input closes, which happens however the command ends, and then ends all that bear the mark.
It imports nothing of hashbench, so that it starts at once.
"""

import os
import signal
import sys
from contextlib import suppress

import psutil

MARK = "HASHBENCH_WORKER"


def end_group(leader: int) -> None:
    """This also reaches children that were started with another environment."""
    if hasattr(os, "killpg"):
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(leader, signal.SIGKILL)


def end_marked(prefix: str) -> None:
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            if process.environ().get(MARK, "").startswith(prefix):
                children = process.children(recursive=True)
                end_group(process.pid)
                for member in [*children, process]:
                    with suppress(psutil.Error):
                        member.kill()


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    sys.stdin.read()
    end_marked(sys.argv[1])
