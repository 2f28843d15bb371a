"""A user's own photographs, with their captions in text files beside them. Sub-folders are classes."""

import os
import re
from collections import defaultdict
from pathlib import Path

import numpy as np
from pydantic import Field

from hashbench.core.errors import InputError, abridged
from hashbench.data.dataset import no_labels
from hashbench.data.files.formats.cells import is_absent, printable
from hashbench.data.files.formats.sources import Source
from hashbench.data.files.formats.variables import Encoding
from hashbench.data.files.text_columns import legible_lines
from hashbench.data.labels import label_matrices
from hashbench.data.loaders.photo_loader import PhotoLoader
from hashbench.data.raw import photos
from hashbench.data.raw.items import PhotoItems

_PART_OF_A_SPLIT = re.compile(
    r"(?i)(train(ing)?|val(id(ation)?)?|trainval|dev|eval|test(ing)?|query|queries|gallery|database)"
    r"[-_ ]?(\d*|set|images?|data)"
)
"""Sub-folders with only such names, as in train and val2017, are no classes."""


class PhotoFolder(PhotoLoader):
    """A folder holds your own photographs and their captions.

    Every photograph below the folder is an example. A text file of the same name holds its captions, one on
    each line, so `cat/1.txt` belongs to `cat/1.jpg`. A photograph with no such file lacks the text modality.
    Hidden files, and text files with no photograph, are left out.

    The name of a photograph's sub-folder is its label. There are no labels if there are fewer than two
    sub-folders, or if the sub-folders have names such as `train` and `val`. Without labels, each caption must
    find its own photograph, and each photograph its own captions. Sub-folders called `train` and `val` do not
    decide which examples are used for training.

    The modality `I` is the photograph, and the modality `T` is its text. By default, 20% of the examples are
    drawn as queries for each seed.

    The folder may lie anywhere, and `hashbench data info FOLDER` proposes an entry for your config. Name an
    `image` and a `text` encoder, and run `hashbench extract` to make the features.
    """

    title = "Folder"

    path: str
    """This is the folder that holds the photographs or their sub-folders, relative to the config."""
    level: int | None = Field(None, ge=1)
    """This says which level of sub-folders gives the labels. With `1`, the photograph `cat/indoors/1.jpg` has
    the label `cat`. With `2`, it has the label `indoors`. A layout such as `train/cat/1.jpg` therefore needs
    `2`. By default the first level is used, but a folder in which either level could hold the classes is
    refused until you choose."""
    encoding: Encoding | None = None
    """This is the text encoding of the `.txt` files, such as `cp1252` or `utf-16`. By default they are read
    as UTF-8."""

    def item_sources(self) -> dict[str, Source]:
        """Return the folder itself, and each photograph and text file under its path inside the folder."""
        top = Path(self.path)
        if top.is_file():
            raise InputError(
                f"{top} is a file. For a table that lists photographs, write `loader: manifest`."
            )
        if not top.is_dir():
            raise InputError(f"{top} does not exist. Paths in a config are relative to that config.")
        return {"": Source(top)} | {name: Source(top / name) for name in photos.files_below(top, also=".txt")}

    def parse_items(self, sources: dict[str, Source]) -> PhotoItems:
        file_of_image = caption_files(list(sources))
        images = list(file_of_image)
        own_files = list(file_of_image.values())
        if not images:
            raise InputError(f"{self.path} holds no photograph. Check the path, and unpack any archive.")
        if not any(own_files):
            raise InputError(
                f"no photograph in {self.path} has captions. Put the captions of {printable(images[0])} in "
                f"{printable(os.path.splitext(images[0])[0])}.txt, one on each line, and do likewise for "
                "the other photographs. If a table lists the captions, write `loader: manifest` and give "
                "that table as `path`."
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
        lines = legible_lines(source, self.encoding, beside="loader: folder")
        return [line for line in lines if not is_absent(line)]

    def _labels(self, images: list[str]) -> np.ndarray:
        """Return each image's label. An image that lies above the sub-folders has none."""
        folders = [name.split("/")[:-1] for name in images]
        if self.level is None:
            self._check_first_level_holds_classes(folders)
        level = self.level or 1
        names = [parts[level - 1] if len(parts) >= level else "" for parts in folders]
        if self.level is None and all(_PART_OF_A_SPLIT.fullmatch(name) for name in names if name):
            return no_labels(len(images))
        if len(set(names) - {""}) < 2:
            if self.level is None:
                return no_labels(len(images))
            raise InputError(
                f"the photographs in {self.path} do not lie in two or more sub-folders at level {level}, so "
                "they have no labels. Give each class a sub-folder, or remove `level`."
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
                f"{abridged(sorted(inside[divided[0]]))} one level further down. Write `level: 1` for the "
                "upper folders, or `level: 2` for the lower ones, beside `path`."
            )


def caption_files(names: list[str]) -> dict[str, str]:
    """Return the text file of each photograph among these files, or an empty string if it has none.

    The captions of 1.jpg are in 1.txt, or else in 1.jpg.txt. A suffix may be in any letter case.
    """
    by_stem = {name[: -len(".txt")]: name for name in names if name.lower().endswith(".txt")}
    images = [name for name in names if name.lower().endswith(photos.SUFFIXES)]
    return {name: by_stem.get(os.path.splitext(name)[0]) or by_stem.get(name, "") for name in images}
