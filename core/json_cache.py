"""A cache of small results as JSON files, so that the next command need not compute them again."""

import json
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from hashbench.core.digests import digest
from hashbench.core.errors import StorageError
from hashbench.core.files import cache_folder, write_text


def cached_json(identity: object, version: object, compute: Callable[[], Any]) -> Any:
    """Return what `compute` returns, from the cache if possible. JSON must be able to hold the result.

    Each `identity` has one file in the cache. `version` stands for all that the result depends on. The result
    is computed again if the version has changed, or if the file is damaged or could not be written.
    """
    path = cache_folder() / "notes" / f"{digest(identity)[:20]}.json"
    with suppress(OSError, ValueError, TypeError):
        stored_digest, result = json.loads(path.read_bytes())
        if stored_digest == digest([identity, version, result]):
            return result
    result = compute()
    new_digest = digest([identity, version, result])
    with suppress(StorageError):
        write_text(path, json.dumps([new_digest, result]))
    return result
