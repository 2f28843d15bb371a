"""The file of a saved model. Changing it means a new format version and a migration."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from hashbench.core.archive import Header, read_archive, read_header, write_archive
from hashbench.core.digests import Arrays
from hashbench.core.errors import Damaged, InputError
from hashbench.core.files import replacing, writing
from hashbench.core.saveable import from_data, to_data

MODEL_FORMAT = 2


def write_model(path: Path, header: Header, content: dict[str, Any]) -> None:
    arrays: Arrays = {}
    try:
        data = {name: to_data(value, arrays) for name, value in content.items()}
    except TypeError as error:
        raise InputError(f"this model cannot be saved: {error}.") from None
    target = replacing(path) if _is_model(path) else writing(path, option="the path that you save to")
    write_archive(target, MODEL_FORMAT, header | {"holds": "model", "content": data}, arrays)


def _is_model(path: Path) -> bool:
    """Return whether this is a model just as it was saved. Saving replaces such a file, and no other."""
    with suppress(InputError):
        return read_header(path, MODEL_FORMAT).get("holds") == "model" and bool(read_archive(path))
    return False


def read_model(path: Path) -> tuple[Header, dict[str, Any]]:
    if not path.is_file():
        raise InputError(
            f"{path} does not exist. Check the path. In a results folder, models/index.csv lists the models."
        )
    try:
        if read_header(path, MODEL_FORMAT).get("holds") != "model":
            raise InputError(f"{path} is not a saved model. Give a file from an experiment's models/ folder.")
        header, arrays = read_archive(path)
    except Damaged as error:
        raise Damaged(
            f"{error} Copy the file again, or delete it and run the experiment's config again."
        ) from None
    try:
        content = {name: from_data(data, arrays) for name, data in header["content"].items()}
    except (LookupError, TypeError):
        raise InputError(f"{path} holds a newer kind of hash function. Upgrade hashbench.") from None
    return _migrated(header, content)


def _migrated(header: Header, content: dict[str, Any]) -> tuple[Header, dict[str, Any]]:
    """Format 1 has no offsets, and a model that was saved before release 0.3 has no headings."""
    return {"headings": ()} | header, {"offsets": ()} | content
