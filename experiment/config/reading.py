"""From a config's file, those that it extends and `--set`, to one plain mapping with absolute paths."""

import os
import re
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any

from hashbench.core.errors import InputError, suggest
from hashbench.core.files import data_folder
from hashbench.core.options import explaining, listed, matching
from hashbench.data.files.formats.arrays import is_file_name, split_reference
from hashbench.experiment.config import yamlfile

_LONGEST_CHAIN = 20
_NAMED_BY = {"datasets": "loader", "methods": "method"}


_ENTRY_KEYS = ("method", "name", "tune", "latex", "cite", "ours", "ablation", "per_dataset")


class Override(str):
    """A key that came from `--set`. It wins over the same parameter in another letter case."""


def shipped() -> dict[str, Path]:
    return {path.stem: path for path in sorted(Path(str(files("hashbench.configs"))).glob("*.yaml"))}


def locate(name: str, folder: Path = Path()) -> Path:
    """The file at this path, or else the shipped config of this name."""
    path = _absolute(name, folder)
    if os.path.exists(path) and not os.path.isdir(path):
        return Path(path)
    if found := shipped().get(name.lower().removesuffix(".yaml")):
        return found
    raise InputError(
        f"there is no config file {path}, nor a shipped config '{name}'. {suggest(name, shipped())}"
    )


def read(path: Path, overrides: Sequence[str] = ()) -> dict[str, Any]:
    raw = _read(path, [])
    for override in overrides:
        with explaining(f"--set {override[:80]}"):
            key, equals, value = override.partition("=")
            if not equals or not key.strip():
                raise InputError("write KEY=VALUE, as in --set seeds=3 or --set methods.pm2h.alpha=2.")
            _set(raw, [part.strip() for part in key.split(".")], _copied(yamlfile.parse(value), fold=False))
            raw = _normalised(raw, Path())
    return raw


def _read(path: Path, children: list[Path]) -> dict[str, Any]:
    chain = [*children, path.resolve()]
    if chain[-1] in children or len(chain) > _LONGEST_CHAIN:
        names = " -> ".join(file.name for file in chain)
        raise InputError(
            f"`extends` forms a cycle, or a chain of over {_LONGEST_CHAIN} files: {names}. Break it."
        )
    with explaining(str(path)):
        try:
            with path.open("rb") as stream:
                raw = yamlfile.parse(stream.read(yamlfile.MAX_BYTES + 1))
        except OSError as error:
            raise InputError(f"cannot read it: {error.strerror}. Check its permissions.") from None
        if not raw or not isinstance(raw, dict):
            raise InputError(
                f"it is {'not a mapping of keys to values' if raw else 'empty'}. A config needs at least "
                "the lines `datasets: mfeat` and `methods: pm2h`."
            )
        raw = _normalised(_copied(raw, fold=False), path.parent)
        if (parent := raw.pop("extends", None)) is None:
            return raw
        if not isinstance(parent, str):
            raise InputError("`extends` must be one config's path or name. Correct it.")
        parent = locate(parent, path.parent)
    inherited = _read(parent, chain)
    for key in ("slurm", "tuning"):
        if isinstance(raw.get(key), dict) and isinstance(inherited.get(key), dict):
            raw[key] = inherited[key] | raw[key]
    return inherited | raw


def _normalised(raw: dict[str, Any], folder: Path) -> dict[str, Any]:
    """A copy that shares no alias, whose entries are mappings and whose paths are absolute."""
    raw = {key: _copied(value, fold=key != "methods") for key, value in _folded(raw).items()}
    for key, word in _NAMED_BY.items():
        if raw.get(key) is not None:
            raw[key] = [{word: entry} if isinstance(entry, str) else entry for entry in listed(raw[key])]
    for entry in _mappings(raw.get("datasets")):
        if str(entry.get("loader")).strip().lower() == "file":
            _locate_arrays(entry, folder)
        elif isinstance(entry.get("path"), str):
            entry["path"] = _absolute(entry["path"], folder)
        for key in "image", "text":  # An encoder is a folder if there is one, and otherwise a name.
            if isinstance(name := entry.get(key), str) and name and os.path.isdir(_absolute(name, folder)):
                entry[key] = _absolute(name, folder)
    if isinstance(raw.get("bibliography"), str):
        raw["bibliography"] = _absolute(raw["bibliography"], folder)
    if isinstance(raw.get("methods"), list):
        raw["methods"] = [
            _method_entry(entry) if isinstance(entry, dict) else entry for entry in raw["methods"]
        ]
    for entry in _mappings(raw.get("methods")):
        file, _, name = str(entry.get("method")).rpartition(":")
        if file:
            entry["method"] = f"{_absolute(file, folder)}:{name}"
        elif name.lower() == "external" and isinstance(entry.get("codes"), str):
            entry["codes"] = _absolute(entry["codes"], folder)
        elif is_quoted(entry) and isinstance(entry.get("scores"), str):
            entry["scores"] = _absolute(entry["scores"], folder)
    return raw


def is_quoted(entry: dict[str, Any]) -> bool:
    return str(entry.get("method")).strip().lower() == "quoted"


def _locate_arrays(entry: dict[str, Any], folder: Path) -> None:
    """Make a data set's paths absolute, and tell the names of files from those of variables."""

    def located(array: Any) -> Any:
        if isinstance(array, str):
            file, variable = split_reference(array)
            # Beside a `path`, data.txt may be the field `txt` of a struct.
            if is_file_name(file) and (
                variable or "path" not in entry or os.path.isfile(_absolute(file, folder))
            ):
                array = {"path": file, "variable": variable}
        if isinstance(array, dict) and isinstance(array.get("path"), str):
            array["path"] = _absolute(array["path"], folder)
        return array

    located(entry)
    parts = entry["parts"].values() if isinstance(entry.get("parts"), dict) else []
    for part in _mappings([entry, *parts]):
        for key in {"views", "labels", "observed", "groups"} & part.keys():
            part[key] = list(map(located, part[key])) if isinstance(part[key], list) else located(part[key])
    for rows in _mappings([entry.get("queries")]):
        rows |= {key: located(rows[key]) for key in {"rows", "database", "train"} & rows.keys()}


def _copied(value: Any, fold: bool) -> Any:
    """With `fold`, every key is put in lower case. A key or a date becomes text."""
    if isinstance(value, dict):
        value = {key if isinstance(key, str) else str(key): item for key, item in value.items()}
        return {key: _copied(item, fold) for key, item in (_folded(value) if fold else value).items()}
    if isinstance(value, list | tuple):
        return [_copied(item, fold) for item in value]
    return value if value is None or isinstance(value, str | int | float) else str(value)


def _folded(mapping: dict[str, Any], only: Sequence[str] | None = None) -> dict[str, Any]:
    """The mapping with its keys, or `only` these, in lower case."""
    result = {}
    for key, value in mapping.items():
        folded = key.lower() if only is None or key.lower() in only else key
        if folded in result and not isinstance(key, Override):
            raise InputError(f"'{folded}' is given twice. Remove one.")
        result[folded] = value
    return result


def _method_entry(entry: dict[str, Any]) -> dict[str, Any]:
    """The parameters of a user's own method keep their letter case."""
    entry = _folded(entry, _ENTRY_KEYS)
    return _folded(entry) if str(entry.get("method")).lower() == "external" or is_quoted(entry) else entry


def _mappings(entries: Any) -> list[dict[str, Any]]:
    return [entry for entry in listed(entries) if isinstance(entry, dict)]


def _absolute(path: str, folder: Path) -> str:
    path = re.sub(r"\$HASHBENCH_DATA\b|\$\{HASHBENCH_DATA\}", lambda _: str(data_folder().absolute()), path)
    return str((folder / os.path.expanduser(os.path.expandvars(path))).absolute())


def _set(holder: Any, keys: list[str], value: Any) -> None:
    *path, last = keys
    for key in path:
        place = _place(holder, key.lower()) if isinstance(holder, list) else matching(key, holder) or key
        if isinstance(holder, dict) and not isinstance(holder.get(place), dict | list):
            holder[place] = {}
        holder = holder[place]
        if not isinstance(holder, dict | list):
            raise InputError(f"'{key}' is a single value and has no keys. Set it whole.")
    if isinstance(holder, list):
        holder[_place(holder, last.lower())] = value
    else:
        holder.pop(last, None)
        holder[Override(last)] = value


def _place(entries: list[Any], key: str) -> int:
    """An entry of a list, by its number from 0 or by its name."""
    if key.isdecimal() and len(key) < 9 and int(key) < len(entries):
        return int(key)
    labels = [
        [
            str(entry[word]).rpartition(":")[2].lower()
            for word in ("name", "method", "loader")
            if word in entry
        ]
        if isinstance(entry, dict)
        else []
        for entry in entries
    ]
    matches = [place for place, names in enumerate(labels) if key in names[:1]]
    matches = matches or [place for place, names in enumerate(labels) if key in names]
    if len(matches) != 1:
        known = [names[0] if names else str(place) for place, names in enumerate(labels)]
        raise InputError(
            f"'{key}' must pick one entry, by its name or its number from 0. {suggest(key, known)}"
        )
    return matches[0]
