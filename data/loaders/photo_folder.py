"""A user's own photographs, in a sub-folder for each class, with their captions in text files beside them."""

import os
from collections import defaultdict
from pathlib import Path

import numpy as np
from pydantic import Field

from hashbench.core.errors import InputError, abridged
from hashbench.data.files.formats.cells import has_stray_bytes, is_absent, printable
from hashbench.data.files.formats.lines import line_error
from hashbench.data.files.formats.sources import Source
from hashbench.data.files.formats.variables import Encoding
from hashbench.data.files.text_columns import not_legible
from hashbench.data.labels import label_matrices
from hashbench.data.loaders.photo_loader import PhotoLoader
from hashbench.data.raw import photos
from hashbench.data.raw.items import PhotoItems


class PhotoFolder(PhotoLoader):
    """Your own photographs: a sub-folder for each label, and captions in a .txt file beside each image."""

    title = "Folder"

    path: str
    """The folder that holds the sub-folders."""
    level: int | None = Field(None, ge=1)
    """Which sub-folder names the label: 1 for cat/indoors/1.jpg, or 2 for train/cat/1.jpg."""
    encoding: Encoding | None = None
    """The encoding of the .txt files, such as cp1252. By default it is UTF-8."""

    def item_sources(self) -> dict[str, Source]:
        """Return the folder itself, and each photograph and text file under its path inside the folder."""
        top = Path(self.path)
        if top.is_file():
            raise InputError(
                f"{top} is a file. For a table that lists photographs, write `loader: manifest`."
            )
        if not top.is_dir():
            raise InputError(f"{top} does not exist. Paths in a config are relative to that config.")
        return {"": Source(top)} | {name: Source(top / name) for name in _files_below(top)}

    def parse_items(self, sources: dict[str, Source]) -> PhotoItems:
        file_of_image = caption_files(list(sources))
        images = list(file_of_image)
        own_files = list(file_of_image.values())
        if not images:
            raise InputError(f"{self.path} holds no photograph. Check the path, and unpack any archive.")
        if not any(own_files):
            raise InputError(
                f"no photograph in {self.path} has captions. Put those of {printable(images[0])} in "
                f"{printable(os.path.splitext(images[0])[0])}.txt, one on each line. If a table lists them, "
                "write `loader: manifest` and give that table as `path`."
            )
        unused = [printable(name) for name in sorted(set(sources) - {"", *images, *own_files})]
        return PhotoItems(
            folder=self.path,
            images=images,
            texts=[self._captions(sources[name]) if name else [] for name in own_files],
            labels=self._labels(images),
            notes=[f"Text files with no photograph were left out: {abridged(unused)}."] if unused else [],
        )

    def _captions(self, source: Source) -> list[str]:
        with source.text(self.encoding, errors="surrogateescape") as text:
            lines = list(text)
        for number, line in enumerate(lines, 1):
            if has_stray_bytes(line) or "\0" in line:
                example = f"{{loader: folder, encoding: {'utf-16' if chr(0) in line else 'cp1252'}}}"
                raise line_error(source, number, not_legible(line.strip(), self.encoding, example))
        return [line for line in lines if not is_absent(line)]

    def _labels(self, images: list[str]) -> np.ndarray:
        """Return each image's label. An image that lies above the sub-folders has none."""
        folders = [name.split("/")[:-1] for name in images]
        if self.level is None:
            self._check_first_level_holds_classes(folders)
        level = self.level or 1
        names = [parts[level - 1] if len(parts) >= level else "" for parts in folders]
        if len(set(names) - {""}) < 2:
            raise InputError(
                f"the photographs in {self.path} do not lie in two or more sub-folders at level {level}, so "
                "they have no labels. Give each class a sub-folder, or list the photographs in a table and "
                "write `loader: manifest`."
            )
        (labels,) = label_matrices(
            (f"the sub-folders of {self.path}", np.array(names)), split=False, unlabelled=False
        )
        return labels

    def _check_first_level_holds_classes(self, folders: list[list[str]]) -> None:
        """Refuse a tree such as train/cat, train/dog, test/cat, whose second level may hold the classes."""
        inside = defaultdict(set)
        for parts in folders:
            if len(parts) > 1:
                inside[parts[0]].add(parts[1])
        first_level = sorted({parts[0] for parts in folders if parts})
        with_own_images = {parts[0] for parts in folders if len(parts) == 1}
        divided = [name for name in inside if len(inside[name]) > 1 and name not in with_own_images]
        if divided:
            raise InputError(
                f"the labels in {self.path} may be the sub-folders {abridged(first_level)}, or the folders "
                f"{abridged(sorted(inside[divided[0]]))} inside those. Say which with `level: 1` or `level: "
                "2` beside `path`."
            )


def caption_files(names: list[str]) -> dict[str, str]:
    """Return the text file of each photograph among these files, or an empty string if it has none.

    The captions of 1.jpg are in 1.txt, or else in 1.jpg.txt. A suffix may be in any letter case.
    """
    by_stem = {name[: -len(".txt")]: name for name in names if name.lower().endswith(".txt")}
    images = [name for name in names if name.lower().endswith(photos.SUFFIXES)]
    return {name: by_stem.get(os.path.splitext(name)[0]) or by_stem.get(name, "") for name in images}


def _files_below(top: Path) -> list[str]:
    """Return the sorted paths of the photographs and text files. Hidden files and folders are passed over."""
    found = []
    seen = set()
    for folder, subfolders, files in os.walk(top, onerror=_refuse_folder, followlinks=True):
        real_folder = os.path.realpath(folder)
        # A link may lead back to a folder that was listed already, and a results folder holds figures.
        if real_folder in seen or "plan.json" in files:
            subfolders.clear()
            continue
        seen.add(real_folder)
        subfolders[:] = sorted(name for name in subfolders if not name.startswith((".", "__MACOSX")))
        for name in files:
            path = Path(folder, name)
            if name.lower().endswith((*photos.SUFFIXES, ".txt")) and not name.startswith("."):
                Source(path).check_is_file()
                found.append(path.relative_to(top).as_posix())
    return sorted(found)


def _refuse_folder(error: OSError) -> None:
    raise InputError(f"cannot list {error.filename}: {error.strerror}. Check its permissions.")
