"""Which files are the user's, and which belong to the system, to a library or to hashbench."""

import os
import re
import site
import sys
import sysconfig
from contextlib import suppress
from pathlib import Path

from hashbench.core.files import LEDGER, ResultsFolder, cache_folder
from hashbench.core.sourcecode import PACKAGE

_SYSTEM = ("/proc", "/sys", "/dev", "/etc", "/usr", "/lib", "/System", "/Library")
_SOURCE_FOLDERS = ("baselines", "cli", "core", "data", "evaluation", "experiment", "hashing", "report")
_PACKAGE_FOLDERS = {"site-packages", "dist-packages"}
_SETTINGS_FOLDERS = {".cache", ".config"}
_RECORD_FOLDERS = {"fits", "scores", "tuning", "codes", "outdated", "failures", "logs", "earlier"}
"""These are a results folder's own. `models` is not among them, since a method may load a saved model."""


class Ownership:
    """This tells the user's files from the others, for a plug-in whose own folder is `home`."""

    def __init__(self, home: Path):
        self._homes = _both_forms(home)
        self._working_folder = Path.cwd()
        libraries = [Path(prefix, "lib") for prefix in (sys.prefix, sys.base_prefix)]
        libraries += map(Path, [sysconfig.get_path("stdlib"), *site.getsitepackages()])
        libraries.append(Path(site.getusersitepackages()))
        self._foreign = {form for folder in [*libraries, *map(Path, _SYSTEM)] for form in _both_forms(folder)}
        caches = [cache_folder(), Path(os.environ.get("NUMBA_CACHE_DIR") or cache_folder())]
        self._caches = {form for folder in caches for form in _both_forms(folder)}
        self._source = {form for name in _SOURCE_FOLDERS for form in _both_forms(PACKAGE / name)}

    def is_users(self, path: Path) -> bool:
        """Return whether an absolute path is the user's.

        The plug-in's folder and the working folder count wherever they lie, as in /usr/src/app. So only the
        folders below those two can make a path inside them someone else's.
        """
        if "__pycache__" in path.parts or ".git" in path.parts:
            return False
        is_in_home = any(path.is_relative_to(home) for home in self._homes)
        for folder in path, *path.parents:
            if folder in self._source or folder in self._foreign:
                return False
            if folder in self._homes:
                return True
            if folder in self._caches or folder.name in _PACKAGE_FOLDERS:
                return False
            if folder.name in _SETTINGS_FOLDERS and not is_in_home:
                return False
            if folder == self._working_folder:
                return True
        return True

    def is_nearby(self, path: Path) -> bool:
        """Return whether a path is in the plug-in's folder or in the working folder."""
        folders = [*self._homes, self._working_folder]
        return any(path.is_relative_to(folder) for folder in folders if folder.parent != folder)

    def is_result(self, path: Path) -> bool:
        """Return whether a path is a results folder, or something that hashbench keeps in one."""
        for folder in path, *path.parents:
            if any(home.is_relative_to(folder) for home in self._homes):
                break
            if _is_results_folder(folder):
                inner = path.relative_to(folder).parts
                if not inner or inner[0] in _RECORD_FOLDERS or inner[0].startswith("."):
                    return True
                return ResultsFolder(folder).wrote(path)
        return False

    def matters_in_a_listing(self, path: Path) -> bool:
        """Results, caches and configs come and go beside a plug-in, and are none of its inputs."""
        return self.is_users(path) and not _is_config(path) and not _holds_only_results(path)


def _both_forms(folder: Path) -> set[Path]:
    return {Path(os.path.abspath(folder)), folder.resolve()}


def _is_results_folder(path: Path) -> bool:
    return os.path.isfile(path / LEDGER)


def _holds_only_results(path: Path) -> bool:
    if _is_results_folder(path):
        return True
    with suppress(OSError):
        entries = [entry for entry in path.iterdir() if not entry.name.startswith(".")]
        return bool(entries) and all(map(_is_results_folder, entries))
    return False


def _is_config(path: Path) -> bool:
    if path.suffix not in (".yaml", ".yml"):
        return False
    with suppress(OSError):
        text = path.read_text("utf-8", "replace")
        return all(re.search(rf"""\b{key}["']?\s*:""", text) for key in ("datasets", "methods"))
    return False
