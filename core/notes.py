"""Small results that take a moment to work out, cached so that the next command answers at once."""

import json
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from hashbench.core.digests import digest
from hashbench.core.errors import StorageError
from hashbench.core.files import cache_folder, write_text


def noted(subject: object, version: object, work_out: Callable[[], Any]) -> Any:
    """What `work_out` returns, which JSON must be able to hold. `version` stands for all that it depends on.

    A subject has one note. If that is damaged, or cannot be written, the result is just worked out again.
    """
    path = cache_folder() / "notes" / f"{digest(subject)[:20]}.json"
    with suppress(OSError, ValueError, TypeError):
        seal, result = json.loads(path.read_bytes())
        if seal == digest([subject, version, result]):
            return result
    result = work_out()
    with suppress(StorageError):
        write_text(path, json.dumps([digest([subject, version, result]), result]))
    return result
