"""A cache of arrays on disk. The arrays can always be built again, so a damaged copy is simply replaced.

Cached arrays are mapped into memory, so all processes on a machine share one copy.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Literal, get_args

from hashbench.core.archive import Header, read_archive, write_archive
from hashbench.core.claims import claimed
from hashbench.core.digests import Arrays, digest
from hashbench.core.errors import InputError
from hashbench.core.files import cache_folder, files_named, replacing

Kind = Literal["data", "items", "neighbours", "encoders", "photographs"]
"""What a file of the cache holds. Its name begins with this word."""


def cached_files() -> list[Path]:
    """Return the files in the cache that have hashbench's own names. The cache may be any folder."""
    top = cache_folder().resolve()
    paths = files_named(top, rf"({'|'.join(get_args(Kind))})-[0-9a-f]{{20}}\.h5")
    paths += files_named(top / "notes", r"[0-9a-f]{20}\.json")
    paths += files_named(top / "whereabouts", r"[0-9a-f]{32}\.json")
    for folder in sorted(top.glob(f"compiled/*/{'[0-9a-f]' * 12}/*/")):
        if folder.resolve() == folder:
            paths += files_named(folder, r".+\.py\d+(\.\d+\.nbc|\.nbi)")
    return paths


def cached(name: Kind, identity: object, version: object, build: Callable[[], Arrays]) -> Arrays:
    """Return the arrays that `build` returns, from the cache if the cache holds an intact copy.

    Each `identity` has one file in the cache. When `version` changes, that file is built again.
    """
    path = cache_folder() / f"{name}-{digest(identity)[:20]}.h5"
    header = {"stamp": digest([identity, version])}
    arrays = _read_if_current(path, header)
    if arrays:
        return arrays
    with claimed(path):
        # Another process may have built the arrays while this one waited for the claim.
        arrays = _read_if_current(path, header)
        if not arrays:
            arrays = build()
            write_archive(replacing(path, "HASHBENCH_CACHE"), 1, header, arrays)
    return arrays


def _read_if_current(path: Path, header: Header) -> Arrays | None:
    """Return the file's arrays, or None if the file is missing, is damaged or has another header."""
    try:
        stored_header, arrays = read_archive(path, mapped=True)
    except InputError:
        return None
    return arrays if stored_header == header else None
