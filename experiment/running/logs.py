"""The log of one run, which holds all that its method printed."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from hashbench.core.anonymous import anonymous_text
from hashbench.core.errors import StorageError
from hashbench.core.files import cannot_write, write_text

_STDOUT = 1
_STDERR = 2


@contextmanager
def logged(path: Path) -> Iterator[None]:
    """Send all output, that of C libraries too, to a file that is kept only if it has content."""
    try:
        path.parent.mkdir(exist_ok=True)
        log = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o666)
    except OSError as error:
        raise cannot_write(path, error) from error
    originals = {stream: os.dup(stream) for stream in (_STDOUT, _STDERR)}
    for stream in originals:
        os.dup2(log, stream)
    try:
        yield
    finally:
        with suppress(OSError):
            sys.stdout.flush()
            sys.stderr.flush()
        for stream, original in originals.items():
            os.dup2(original, stream)
            os.close(original)
        os.close(log)
        tidy_log(path)


def tidy_log(path: Path) -> None:
    """Remove a log that is empty, and take the folders and the host's name out of any other."""
    with suppress(OSError, StorageError):
        text = path.read_text("utf-8", "backslashreplace")
        if text:
            write_text(path, anonymous_text(text))
        else:
            path.unlink()
