"""The files that a published data set needs, and finding them in its folder, unpacked or zipped."""

import fnmatch
import os
import zipfile
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from hashbench.core.errors import InputError, abridged
from hashbench.core.files import data_folder
from hashbench.data.files.formats.sources import Source


@dataclass(frozen=True)
class Download:
    """One file or archive to download."""

    name: str
    holds: tuple[str, ...]
    """The names of the files in it that a loader reads. A `*` matches anything."""
    url: str = ""
    sha256: str | None = None
    steps: str = ""
    """How to get it by hand, if it has no direct address."""


class Folder:
    """The files anywhere under a data set's folder. A file is found by its base name, in any letter case."""

    def __init__(self, name: str):
        self.name = name
        self.path = data_folder().absolute() / name
        self._files: dict[str, list[Source]] = defaultdict(list)
        self._damaged: list[Path] = []
        for parent, _, file_names in sorted(os.walk(self.path, followlinks=True)):
            for file_name in sorted(file_names):
                for source in self._sources_in(Path(parent, file_name)):
                    if not source.name.startswith(".") and "__MACOSX" not in str(source):
                        self._files[source.name.lower()].append(source)

    def _sources_in(self, path: Path) -> list[Source]:
        """Return the members of a zip archive, or else the file itself."""
        if not path.is_file():
            return []
        if path.suffix.lower() != ".zip" or path.name.startswith("."):
            return [Source(path)]
        try:
            with zipfile.ZipFile(path) as archive:
                return [Source(path, item.filename) for item in archive.infolist() if not item.is_dir()]
        except (OSError, zipfile.BadZipFile):
            self._damaged.append(path)
            return []

    def matching(self, pattern: str) -> list[str]:
        """Return the base names that match a pattern such as Labels_*.txt."""
        return sorted(fnmatch.filter(self._files, pattern.lower()))

    def copies(self, name: str) -> list[Source]:
        """Return all the files of this name."""
        return self._files.get(name.lower(), [])

    def find(self, name: str) -> Source:
        """Return the file of this name. If there are several, they must all have the same content."""
        first, *others = self.copies(name)
        for other in others:
            if other.digest() != first.digest():
                raise InputError(
                    f"{first} and {other} have the same name but different contents. Remove the wrong file."
                )
        return first

    def stand_in_mark(self) -> dict[str, Source]:
        """Return a source called `stand-in` if the folder has an expected.json, which marks made-up data."""
        marks = self.copies("expected.json")
        return {"stand-in": marks[0]} if marks else {}

    def missing(self, download: Download) -> list[str]:
        """Return the files of a download that the folder lacks."""
        return [pattern for pattern in download.holds if not self.matching(pattern)]

    def require(self, downloads: tuple[Download, ...]) -> None:
        """If any files of these downloads are missing, raise an InputError that says how to get them."""
        absent = [download for download in downloads if self.missing(download)]
        if not absent:
            return
        lines = [
            f"the data set '{self.name}' lacks files. Put the following files anywhere under {self.path}, "
            "zipped or not:"
        ]
        for download in absent:
            lines.append(f"- {abridged(self.missing(download))}: {download.url or download.steps}")
        for path in self._damaged:
            lines.append(f"{path} is damaged or cut short: delete it and download it again.")
        if any(download.url for download in absent):
            lines.append(
                f"`hashbench data fetch {self.name}` downloads each file whose web address is shown above."
            )
        lines.append("To keep data sets in another folder, set the environment variable HASHBENCH_DATA.")
        raise InputError("\n".join(lines))
