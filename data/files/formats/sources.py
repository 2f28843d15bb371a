"""Finding a data set's files by base name, unpacked or inside zip archives."""

import fnmatch
import io
import os
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO

from hashbench.core.digests import open_file_digest
from hashbench.core.errors import InputError, abridged
from hashbench.core.files import data_folder
from hashbench.data.files.formats.links import linked_files


@dataclass(frozen=True)
class Source:
    """A file, or a member of the zip archive at `path`."""

    path: Path
    member: str = ""

    def __str__(self) -> str:
        return f"{self.path}/{self.member}" if self.member else str(self.path)

    @property
    def name(self) -> str:
        return PurePosixPath(self.member).name if self.member else self.path.name

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        try:
            with ExitStack() as stack:
                if self.member:
                    yield stack.enter_context(
                        stack.enter_context(zipfile.ZipFile(self.path)).open(self.member)
                    )
                else:
                    yield stack.enter_context(self.path.open("rb"))
        except (OSError, EOFError, zipfile.BadZipFile, zlib.error) as error:
            raise InputError(f"cannot read {self}: {error}. Check the file, or download it again.") from error

    def seekable(self) -> Path | IO[bytes]:
        """For readers that jump about: the path, or a member of an archive in memory."""
        if not self.member:
            return self.path
        with self.open() as stream:
            return io.BytesIO(stream.read())

    @contextmanager
    def text(self) -> Iterator[IO[str]]:
        with self.open() as stream, io.TextIOWrapper(stream, "utf-8-sig", errors="backslashreplace") as text:
            yield text

    def lines(self) -> Iterator[tuple[int, str]]:
        """The lines that are not blank, numbered and without surrounding space."""
        with self.text() as text:
            yield from ((number, line) for number, line in enumerate(map(str.strip, text), 1) if line)

    def stamp(self) -> list[list[int]]:
        """Numbers that change when the file does, or one that it links to."""
        statuses = [path.stat() for path in (self.path, *self._linked())]
        return [[status.st_size, status.st_mtime_ns, status.st_ctime_ns] for status in statuses]

    def content_digest(self) -> list[str]:
        """Of the file, and of each that it links to."""
        return [source.digest() for source in (self, *map(Source, self._linked()))]

    def _linked(self) -> list[Path]:
        may_link = self.path.suffix.lower() in (".h5", ".hdf5", ".mat")
        return linked_files(self.path) if may_link else []

    def digest(self) -> str:
        with self.open() as stream:
            return open_file_digest(stream)


@dataclass(frozen=True)
class Download:
    """Something to download, and the files in it that a loader reads (`*` matches anything)."""

    name: str
    holds: tuple[str, ...]
    url: str = ""
    sha256: str | None = None
    steps: str = ""
    """How to get it by hand, where it has no direct address."""


class Folder:
    """The files under a data set's folder, by lower-case base name."""

    def __init__(self, name: str):
        self.name, self.path = name, data_folder().absolute() / name
        self._files: dict[str, list[Source]] = defaultdict(list)
        self._damaged: list[Path] = []
        for parent, _, names in sorted(os.walk(self.path, followlinks=True)):
            for path in (Path(parent, name) for name in sorted(names)):
                for source in self._sources_in(path):
                    if not source.name.startswith(".") and "__MACOSX" not in str(source):
                        self._files[source.name.lower()].append(source)

    def _sources_in(self, path: Path) -> list[Source]:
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
        return sorted(fnmatch.filter(self._files, pattern.lower()))

    def copies(self, name: str) -> list[Source]:
        return self._files.get(name.lower(), [])

    def find(self, name: str) -> Source:
        """The first of the files of this name, provided that all are equal."""
        first, *others = self.copies(name)
        for other in others:
            if other.digest() != first.digest():
                raise InputError(f"{first} and {other} have one name and different contents. Remove one.")
        return first

    def stand_in_mark(self) -> dict[str, Source]:
        """A folder of synthetic stand-ins holds an expected.json."""
        return dict(zip(["stand-in"], self.copies("expected.json"), strict=False))

    def missing(self, download: Download) -> list[str]:
        return [pattern for pattern in download.holds if not self.matching(pattern)]

    def require(self, downloads: tuple[Download, ...]) -> None:
        """Say which files go where, unless all are here."""
        absent = [download for download in downloads if self.missing(download)]
        if not absent:
            return
        lines = [
            f"the data set '{self.name}' lacks files. Put these anywhere under {self.path}, zipped or not:"
        ]
        lines += [f"  {abridged(self.missing(item))}: {item.url or item.steps}" for item in absent]
        lines += [
            f"{path} is damaged or cut short: delete it and download it again." for path in self._damaged
        ]
        if any(download.url for download in absent):
            lines.append(f"`hashbench data fetch {self.name}` downloads those with an address.")
        raise InputError("\n".join([*lines, "Set HASHBENCH_DATA to use another parent folder."]))
