"""The config that a results folder holds, from which a colleague can run the experiment again.

It has no absolute path, and names no folder outside the project, since a folder's name can name the author.
"""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from hashbench.core.files import data_folder
from hashbench.experiment.config import yamlfile
from hashbench.experiment.config.reading import Located, read, shipped

_HEADER = "# This is the whole config of this experiment. Run it again with: hashbench run config.yaml\n"


def portable_text(config_path: Path, overrides: Sequence[str], folder: Path) -> str:
    """Return the text of config.yaml in this results folder."""
    config = read(config_path, overrides)
    config.pop("slurm", None)
    if config_path in shipped().values():
        config = _extending(config_path, config)
    paths = _Paths(config_path.parent, folder)
    body = yamlfile.dump(paths.replaced_in(config))
    comments = [_HEADER]
    for name in paths.to_copy:
        modules = ", with any modules of yours that it imports" if name.endswith(".py") else ""
        comments.append(f"# It needs {name} to be put beside it{modules}.\n")
    return "".join(comments) + body


def _extending(shipped_path: Path, config: dict[str, Any]) -> dict[str, Any]:
    """A shipped config may name files that come with hashbench. Those keys are left to `extends`."""
    original = read(shipped_path)
    inherited = [
        key
        for key in config
        if config[key] == original.get(key) and str(shipped_path.parent) in str(config[key])
    ]
    if not inherited:
        return config
    return {"extends": shipped_path.stem} | {key: config[key] for key in config if key not in inherited}


class _Paths:
    """Turns absolute paths into those that a config in the results folder can have."""

    def __init__(self, config_folder: Path, results_folder: Path):
        self._results = results_folder.resolve()
        home = Path.home().resolve()
        # A folder above the home folder is no project. The way down from it would name the user.
        folders = [folder.resolve() for folder in (config_folder, Path.cwd())]
        self._projects = [
            folder for folder in folders if folder not in home.parents and folder != folder.parent
        ]
        self.to_copy: dict[str, Path] = {}
        """The files and folders that cannot be reached, by the names that the config gives them."""

    def replaced_in(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {str(key): self.replaced_in(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.replaced_in(item) for item in value]
        if isinstance(value, Located):
            method = re.fullmatch(r"(.*\.py)(:\w+)", value)
            return self._portable(method[1]) + method[2] if method else self._portable(value)
        if isinstance(value, str) and os.path.isabs(value) and len(Path(value).parts) > 2:
            return self._portable(value)
        return value

    def _portable(self, text: str) -> str:
        path = Path(os.path.realpath(os.path.dirname(text)), os.path.basename(text))
        data = data_folder().resolve()
        holds_both = [
            top for top in self._projects if path.is_relative_to(top) and self._results.is_relative_to(top)
        ]
        is_data = path.is_relative_to(data) and not any(top.is_relative_to(data) for top in holds_both)
        if is_data:
            return f"$HASHBENCH_DATA/{path.relative_to(data).as_posix()}"
        if holds_both:
            return Path(os.path.relpath(path, self._results)).as_posix()
        return self._beside_the_config(path)

    def _beside_the_config(self, path: Path) -> str:
        tops = [top for top in self._projects if path.is_relative_to(top)]
        name = path.relative_to(tops[0]).as_posix() if tops else path.name
        while self.to_copy.setdefault(name, path) != path:  # Two files have one name.
            name = f"other/{name}"
        return name
