"""Arrays that can be rebuilt, so a damaged copy is rebuilt and never trusted."""

from collections.abc import Callable
from contextlib import suppress

from hashbench.core.archive import read_archive, write_archive
from hashbench.core.digests import Arrays, digest
from hashbench.core.errors import InputError
from hashbench.core.files import cache_folder


def cached(name: str, identity: object, version: object, build: Callable[[], Arrays]) -> Arrays:
    """What `build` returns, from the cache if it holds an intact copy.

    `identity` selects the file. A change in `version` replaces it.
    """
    path = cache_folder() / f"{name}-{digest(identity)[:20]}.h5"
    header = {"stamp": digest([identity, version])}
    with suppress(InputError):
        found, arrays = read_archive(path)
        if found == header:
            return arrays
    arrays = build()
    write_archive(path, 1, header, arrays, "HASHBENCH_CACHE")
    return arrays
