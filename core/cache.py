"""Arrays that can be rebuilt, so a damaged copy is rebuilt and never trusted.

They are mapped into memory, so all processes on a machine share one copy.
"""

from collections.abc import Callable
from contextlib import suppress

from hashbench.core.archive import read_archive, write_archive
from hashbench.core.claims import claimed
from hashbench.core.digests import Arrays, digest
from hashbench.core.errors import InputError
from hashbench.core.files import cache_folder, replacing


def cached(name: str, identity: object, version: object, build: Callable[[], Arrays]) -> Arrays:
    """What `build` returns, from the cache if it holds an intact copy.

    `identity` selects the file. A change in `version` replaces it.
    """
    path = cache_folder() / f"{name}-{digest(identity)[:20]}.h5"
    header = {"stamp": digest([identity, version])}

    def stored() -> Arrays | None:
        with suppress(InputError):
            found, arrays = read_archive(path, mapped=True)
            return arrays if found == header else None
        return None

    if arrays := stored():
        return arrays
    with claimed(path):
        if arrays := stored():  # Another process was building it.
            return arrays
        arrays = build()
        write_archive(replacing(path, "HASHBENCH_CACHE"), 1, header, arrays)
    return arrays
