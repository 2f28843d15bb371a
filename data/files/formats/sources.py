"""A file to read, which may lie inside a zip archive."""

import codecs
import gzip
import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO, Any

from hashbench.core.digests import open_file_digest
from hashbench.core.errors import InputError, check_file_system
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
                    archive = stack.enter_context(zipfile.ZipFile(self.path))
                    yield stack.enter_context(archive.open(self.member))
                else:
                    yield stack.enter_context(self.path.open("rb"))
        except (OSError, EOFError, zipfile.BadZipFile, zlib.error) as error:
            raise InputError(f"cannot read {self}: {error}. Check the file, or download it again.") from error

    def seekable(self) -> Path | IO[bytes]:
        """Return what a reader needs if it seeks: the path, or a copy of an archive's member in memory."""
        if not self.member:
            return self.path
        with self.open() as stream:
            return io.BytesIO(stream.read())

    @contextmanager
    def text(self, encoding: str | None = None, errors: str = "backslashreplace") -> Iterator[IO[str]]:
        """Open the file as text, which is UTF-8 by default. A file whose name ends in .gz is unpacked."""
        if encoding is None or codecs.lookup(encoding).name == "utf-8":
            encoding = "utf-8-sig"  # This also drops the byte order mark that Excel writes.
        try:
            with self.open() as stream:
                unpacked: Any = gzip.open(stream) if self.name.lower().endswith(".gz") else stream  # noqa: SIM115
                with io.TextIOWrapper(unpacked, encoding, errors) as text:
                    yield text
        except UnicodeError as error:
            raise InputError(f"{self} is not {encoding} text ({error}). Correct its `encoding`.") from None

    def check_is_file(self) -> None:
        if self.path.is_dir():
            raise InputError(f"{self} is a folder. Name a file in it.")
        if not self.path.is_file():
            raise InputError(
                f"{self} does not exist. Check the path. Paths in a config are relative to the folder of "
                "that config."
            )

    def lines(self) -> Iterator[tuple[int, str]]:
        """Yield the number and the stripped text of each line that is not blank."""
        with self.text() as text:
            for number, line in enumerate(map(str.strip, text), 1):
                if line:
                    yield number, line

    def stamp(self) -> list[list[int]]:
        """Return sizes and times that change when this file changes, or when a file that it links to does."""
        statuses = [path.stat() for path in (self.path, *self._linked())]
        return [[status.st_size, status.st_mtime_ns, status.st_ctime_ns] for status in statuses]

    def content_digest(self) -> list[str]:
        """Return the digest of this file, and of each file that it links to."""
        return [source.digest() for source in (self, *map(Source, self._linked()))]

    def _linked(self) -> list[Path]:
        may_link = self.path.suffix.lower() in (".h5", ".hdf5", ".mat")
        return linked_files(self.path) if may_link else []

    def digest(self) -> str:
        """Return the digest of this file's bytes. A file that cannot be read raises an InputError."""
        with self.open() as stream:
            return open_file_digest(stream)


@contextmanager
def reading(what: object) -> Iterator[None]:
    """Turn a library's failure to read `what` into an InputError that names the likely cause."""
    try:
        yield
    except InputError:
        raise
    except ImportError:
        raise InputError(
            f"reading {what} needs the optional packages of hashbench[tables]. To install them, run this in "
            "your clone of hashbench:\n"
            "  pip install '.[tables]'"
        ) from None
    except MemoryError:
        raise InputError(
            f"there is not enough memory to read {what}. Use a machine with more memory, or save the file "
            "with fewer rows."
        ) from None
    except Exception as error:  # Each library has its own ways to fail on a damaged file.
        check_file_system(error, what)
        raise InputError(
            f"cannot read {what} ({error}). The file is damaged, cut short or of another type than its name "
            "says. Download or save it again."
        ) from error
