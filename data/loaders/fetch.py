"""Downloading the files of a data set that have a direct address."""

import sys
import time
import zipfile
from collections.abc import Callable
from pathlib import Path

import pooch

from hashbench.core.digests import file_digest
from hashbench.core.errors import InputError
from hashbench.core.files import writing
from hashbench.data.loaders.catalog import loader_named
from hashbench.data.loaders.downloads import Download, Folder

_TIMEOUT = 30
"""A download fails when the server has been silent for this many seconds."""
_BUSY_STATUSES = (429, 500, 502, 503, 504)
_PAUSES = (1, 3, 9)
"""These are the seconds to wait before each new try of a busy server."""


def fetch(name: str, mirror: str | None, say: Callable[[str], None]) -> None:
    """Download the missing files. If some have no address, raise an InputError that says how to get them."""
    downloads = loader_named(name).downloads
    if not downloads:
        say(f"'{name}' has nothing to download.")
        return
    folder = Folder(name.lower())
    for item in downloads:
        if item.url and folder.missing(item):
            url = f"{mirror.rstrip('/')}/{item.name}" if mirror else item.url
            say(f"Downloading {url}")
            with writing(folder.path / item.name, option="HASHBENCH_DATA") as temporary:
                _download(url, temporary, item, folder.path)
    # A `Folder` lists its files when it is made, so only a new one sees the downloads.
    Folder(folder.name).require(downloads)
    say(f"All files of '{folder.name}' are in {folder.path}.")


def _download(url: str, target: Path, item: Download, folder: Path) -> None:
    remedy = f"Try again, or get {item.name} by hand and put it in {folder}."
    downloader = pooch.HTTPDownloader(progressbar=sys.stderr.isatty(), chunk_size=2**16, timeout=_TIMEOUT)
    for pause in (*_PAUSES, None):
        try:
            downloader(url, str(target), None)
            break
        except OSError as error:
            response = getattr(error, "response", None)
            status = getattr(response, "status_code", None)
            if pause is None or status not in _BUSY_STATUSES:
                raise InputError(f"cannot download {url}: {error}. {remedy}") from error
            time.sleep(pause)
    intact = file_digest(target) == item.sha256 if item.sha256 else zipfile.is_zipfile(target)
    if not intact:
        raise InputError(f"{url} sent something other than the expected file, which was not kept. {remedy}")
