"""Reading a config into one plain mapping, whose paths are all absolute.

The mapping combines the config's own file, the files that it extends, and the `--set` options of the
command. The schema checks the mapping afterwards, so a value of the wrong type passes through here.
"""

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

_MAX_SUGGESTED = 20
_MAX_EXTENDS_CHAIN = 20
_NAME_KEY_BY_LIST = {"datasets": "loader", "methods": "method"}
"""An entry may be a bare name. For example, `methods: [pm2h]` is short for `methods: [{method: pm2h}]`."""
_METHOD_ENTRY_KEYS = ("method", "name", "tune", "latex", "cite", "ours", "ablation", "per_dataset", "only")
"""These keys of a method's entry belong to hashbench. The other keys are the method's parameters."""


class Override(str):
    """This is a key that came from `--set`. It wins over the same parameter in another letter case."""


class Located(str):
    """This is a path that reading has found. It can be opened from the working folder."""


def shipped() -> dict[str, Path]:
    """Return the path of each config that comes with hashbench, by the config's name."""
    folder = Path(str(files("hashbench.configs")))
    return {path.stem: path for path in sorted(folder.glob("*.yaml"))}


def locate(name: str, folder: Path = Path()) -> Path:
    """Return the file at this path, or else the shipped config of this name."""
    path = _absolute(name, folder)
    if os.path.exists(path) and not os.path.isdir(path):
        return Path(path)
    shipped_configs = shipped()
    shipped_name = name.lower().removesuffix(".yaml")
    if shipped_name in shipped_configs:
        return shipped_configs[shipped_name]
    own_configs = sorted(file.name for file in folder.glob("*.y*ml"))
    raise InputError(
        f"there is no config file {path}, and no config called '{name}' comes with hashbench. "
        f"{suggest(name, [*own_configs[:_MAX_SUGGESTED], *shipped_configs])}"
    )


def read(path: Path, overrides: Sequence[str] = ()) -> dict[str, Any]:
    """Return the config at this path, changed by each of the `overrides`, such as "seeds=3"."""
    config = _read_with_parents(path, [])
    for override in overrides:
        with explaining(f"--set {override[:80]}"):
            _apply_override(config, override)
            # A path on the command line is relative to the current folder.
            config = _normalise(config, Path())
    return config


def is_quoted(entry: dict[str, Any]) -> bool:
    """Return whether a method's entry stands for scores that are quoted from a paper."""
    return str(entry.get("method")).strip().lower() == "quoted"


def _read_with_parents(path: Path, children: list[Path]) -> dict[str, Any]:
    """Return a config with the keys that it inherits. The `children` are the files that led to this one."""
    resolved = path.resolve()
    chain = [*children, resolved]
    if resolved in children or len(chain) > _MAX_EXTENDS_CHAIN:
        names = " -> ".join(file.name for file in chain)
        raise InputError(
            f"`extends` forms a cycle, or a chain of over {_MAX_EXTENDS_CHAIN} files: {names}. "
            "Remove `extends` from one of these files."
        )

    with explaining(str(path)):
        config = _normalise(_read_file(path), path.parent)
        parent_name = config.pop("extends", None)
        if parent_name is None:
            return config
        if not isinstance(parent_name, str):
            raise InputError("`extends` must be one config's path or name, as in `extends: base.yaml`.")
        parent_path = locate(parent_name, path.parent)

    inherited = _read_with_parents(parent_path, chain)
    # These two blocks are merged key by key. Any other key replaces the parent's whole value.
    for key in ("slurm", "tuning"):
        if isinstance(config.get(key), dict) and isinstance(inherited.get(key), dict):
            config[key] = inherited[key] | config[key]
    return inherited | config


def _read_file(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as stream:
            # One byte past the limit is enough to show that a file is too large.
            content = stream.read(yamlfile.MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read the file: {error.strerror}. Check its permissions.") from None

    config = yamlfile.parse(content)
    if not config or not isinstance(config, dict):
        problem = "not a mapping of keys to values" if config else "empty"
        raise InputError(
            f"the file is {problem}. A config needs at least a data set and a method, as in the two lines "
            "`datasets: mfeat` and `methods: pm2h`."
        )
    return _plain_copy(config, lower_keys=False)


def _normalise(original: dict[str, Any], folder: Path) -> dict[str, Any]:
    """Return a copy of a config in which keys are in lower case, entries are mappings and paths are absolute.

    A relative path is taken to start from the `folder`.
    """
    config = {}
    for key, value in _with_lower_keys(original).items():
        # The parameters of a user's own method keep their letter case.
        config[key] = _plain_copy(value, lower_keys=key != "methods")

    for key, name_key in _NAME_KEY_BY_LIST.items():
        if config.get(key) is not None:
            entries = listed(config[key])
            config[key] = [{name_key: entry} if isinstance(entry, str) else entry for entry in entries]

    for entry in _mappings(config.get("datasets")):
        _make_dataset_paths_absolute(entry, folder)
    _make_absolute(config, "bibliography", folder)
    for index, entry in enumerate(config.get("methods") or []):
        if isinstance(entry, dict):
            entry = _with_lower_method_keys(entry)
            _make_method_paths_absolute(entry, folder)
            config["methods"][index] = entry
    return config


def _plain_copy(value: Any, lower_keys: bool) -> Any:
    """Return a deep copy in which every key, and every value such as a date, has become text.

    YAML's aliases make several places share one value. In the copy, each place can be changed by itself.
    """
    if isinstance(value, dict):
        mapping = {}
        for key, item in value.items():
            text_key = key if isinstance(key, str) else str(key)  # An Override must keep its class.
            mapping[text_key] = item
        if lower_keys:
            mapping = _with_lower_keys(mapping)
        return {key: _plain_copy(item, lower_keys) for key, item in mapping.items()}
    if isinstance(value, list | tuple):
        return [_plain_copy(item, lower_keys) for item in value]
    if value is None or isinstance(value, str | int | float):
        return value
    return str(value)


def _with_lower_keys(mapping: dict[str, Any], only: Sequence[str] | None = None) -> dict[str, Any]:
    """Return the mapping with its keys in lower case. If `only` lists some keys, the others stay the same."""
    result = {}
    for key, value in mapping.items():
        should_lower = only is None or key.lower() in only
        new_key = key.lower() if should_lower else key
        if new_key in result and not isinstance(key, Override):
            raise InputError(f"'{new_key}' is given twice. Remove one.")
        result[new_key] = value
    return result


def _with_lower_method_keys(entry: dict[str, Any]) -> dict[str, Any]:
    """Return a method's entry with every key in lower case, except for the method's parameters."""
    entry = _with_lower_keys(entry, only=_METHOD_ENTRY_KEYS)
    is_external = str(entry.get("method")).lower() == "external"
    if is_external or is_quoted(entry):  # These two have no parameters of a user's own.
        return _with_lower_keys(entry)
    return entry


def _mappings(entries: Any) -> list[dict[str, Any]]:
    """Return the entries that are mappings."""
    return [entry for entry in listed(entries) if isinstance(entry, dict)]


def _absolute(path: str, folder: Path) -> str:
    """Return an absolute path, with `~` and environment variables expanded."""
    # HASHBENCH_DATA has a default, so it is expanded even if the environment lacks it.
    path = re.sub(r"\$HASHBENCH_DATA\b|\$\{HASHBENCH_DATA\}", lambda _: str(data_folder().absolute()), path)
    path = os.path.expandvars(path)
    path = os.path.expanduser(path)
    return Located((folder / path).absolute())


def _make_absolute(mapping: dict[str, Any], key: str, folder: Path) -> None:
    """Make the path under this key absolute, if the mapping has one."""
    if isinstance(mapping.get(key), str):
        mapping[key] = _absolute(mapping[key], folder)


def _make_method_paths_absolute(entry: dict[str, Any], folder: Path) -> None:
    file, _, name = str(entry.get("method")).rpartition(":")
    if file:  # A user's own method is written as in `mine.py:MyMethod`.
        entry["method"] = Located(f"{_absolute(file, folder)}:{name}")
    elif name.lower() == "external":
        _make_absolute(entry, "codes", folder)
    elif is_quoted(entry):
        _make_absolute(entry, "scores", folder)
    for key in entry:
        if key in ("tune", "per_dataset") or key not in _METHOD_ENTRY_KEYS:
            entry[key] = with_files_located(entry[key], folder)


def with_files_located(parameter: Any, folder: Path) -> Any:
    """Return a method's parameter, in which each text that names a file in `folder` opens that file.

    A method opens its files from the working folder. A path that already works there is left as it is.
    """
    if isinstance(parameter, dict):
        return {key: with_files_located(item, folder) for key, item in parameter.items()}
    if isinstance(parameter, list):
        return [with_files_located(item, folder) for item in parameter]
    if not isinstance(parameter, str) or isinstance(parameter, Located):
        return parameter
    looks_like_a_path = re.search(r"\w", parameter) and re.search(r"[./]", parameter)
    if not looks_like_a_path:
        return parameter
    path = _absolute(parameter, folder)
    if os.path.exists(path) and os.path.realpath(path) != os.path.realpath(parameter):
        return path
    return Located(parameter) if os.path.exists(parameter) else parameter


def _make_dataset_paths_absolute(entry: dict[str, Any], folder: Path) -> None:
    _make_absolute(entry, "path", folder)
    _make_absolute(entry, "images", folder)
    if str(entry.get("loader")).strip().lower() == "file":
        _locate_arrays(entry, folder)
    _locate_encoder(entry, "image", folder)
    if isinstance(entry.get("text"), dict):
        _locate_encoder(entry["text"], "model", folder)
    else:
        _locate_encoder(entry, "text", folder)


def _locate_encoder(mapping: dict[str, Any], key: str, folder: Path) -> None:
    """An encoder is a folder if that folder exists. Otherwise it is the name of a published model."""
    encoder = mapping.get(key)
    if isinstance(encoder, str) and encoder and os.path.isdir(_absolute(encoder, folder)):
        _make_absolute(mapping, key, folder)


def _locate_arrays(entry: dict[str, Any], folder: Path) -> None:
    """Give an absolute path to each array that a data set of the user's own files names."""
    has_main_file = "path" in entry
    parts = [entry]
    if isinstance(entry.get("parts"), dict):
        parts += _mappings(list(entry["parts"].values()))

    for part in parts:
        for key in {"views", "labels", "observed", "groups"} & part.keys():
            if isinstance(part[key], list):
                part[key] = [_locate_array(array, folder, has_main_file) for array in part[key]]
            else:
                part[key] = _locate_array(part[key], folder, has_main_file)

    queries = entry.get("queries")
    if isinstance(queries, dict):
        for key in {"rows", "database", "train"} & queries.keys():
            queries[key] = _locate_array(queries[key], folder, has_main_file)


def _locate_array(array: Any, folder: Path, has_main_file: bool) -> Any:
    """Return an array's entry with an absolute path. The name of a variable in the main file is unchanged."""
    if isinstance(array, str):
        file, variable = split_reference(array)
        if not is_file_name(file):
            # With no main file, a name such as cells.h5ad:X must be a file, which is refused later.
            file = array.rpartition(":")[0] or array
            if has_main_file or not Path(file).suffix:
                return array
        # If no file has the name, `data.txt` may be the field `txt` of a struct in the main file.
        if has_main_file and not variable and not os.path.isfile(_absolute(file, folder)):
            return array
        array = {"path": file, "variable": variable}
    if isinstance(array, dict):
        _make_absolute(array, "path", folder)
        if "rows" in array:
            array["rows"] = _locate_array(array["rows"], folder, has_main_file or "path" in array)
    return array


def _apply_override(config: dict[str, Any], override: str) -> None:
    dotted_key, equals, text = override.partition("=")
    if not equals or not dotted_key.strip():
        raise InputError("write KEY=VALUE, as in --set seeds=3 or --set methods.pm2h.alpha=2.")
    keys = [key.strip() for key in dotted_key.split(".")]
    value = _plain_copy(yamlfile.parse(text), lower_keys=False)

    *outer_keys, last_key = keys
    container: dict[str, Any] | list[Any] = config
    for key in outer_keys:
        container = _step_into(container, key)

    if isinstance(container, list):
        container[_find_entry(container, last_key.lower())] = value
    else:
        # A dict would keep its old key, which is a plain str, so that key is removed first.
        container.pop(last_key, None)
        container[Override(last_key)] = value


def _step_into(container: dict[str, Any] | list[Any], key: str) -> dict[str, Any] | list[Any]:
    """Return the mapping or list under one part of a dotted key. A mapping gains one if it has none there."""
    if isinstance(container, list):
        entry = container[_find_entry(container, key.lower())]
        if not isinstance(entry, dict | list):
            raise InputError(
                f"'{key}' is a single value and has no keys. End the name at '{key}', and give the whole "
                "new value."
            )
        return entry

    key = matching(key, container) or key
    if not isinstance(container.get(key), dict | list):
        container[key] = {}
    return container[key]


def _find_entry(entries: list[Any], key: str) -> int:
    """Return the index of the entry that a key picks. The key is a number from 0, or a name in lower case."""
    if key.isdecimal() and len(key) < 9 and int(key) < len(entries):
        return int(key)

    names_of_entries = [_entry_names(entry) for entry in entries]
    # An entry's first name is the one that tables show, so a match with a first name is preferred.
    matches = [index for index, names in enumerate(names_of_entries) if names and names[0] == key]
    if not matches:
        matches = [index for index, names in enumerate(names_of_entries) if key in names]
    if len(matches) != 1:
        known = [names[0] if names else str(index) for index, names in enumerate(names_of_entries)]
        raise InputError(
            f"'{key}' must pick one entry of the list. Give the entry's name, or its position counted from "
            f"0. {suggest(key, known)}"
        )
    return matches[0]


def _entry_names(entry: Any) -> list[str]:
    """Return the names by which `--set` can pick an entry, in lower case."""
    if not isinstance(entry, dict):
        return []
    names = []
    for key in "name", "method", "loader":
        if key in entry:
            name = str(entry[key]).rpartition(":")[2]  # The name of `mine.py:MyMethod` is `MyMethod`.
            names.append(name.lower())
    return names
