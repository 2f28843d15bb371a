"""Flickr8k (Hodosh, Young and Hockenmaier, JAIR 2013), in its authors' layout or in Kaggle's."""

import os
import re
from collections import defaultdict
from pathlib import Path

from hashbench.core.errors import InputError, abridged
from hashbench.core.files import data_folder
from hashbench.data.dataset import no_labels
from hashbench.data.files.formats.lines import line_error
from hashbench.data.files.formats.sources import Source
from hashbench.data.files.formats.tables import read_table
from hashbench.data.files.formats.variables import Variable, column_places
from hashbench.data.files.text_columns import legible_texts
from hashbench.data.loaders.manifest_guesses import folders_of_images
from hashbench.data.loaders.photo_loader import PhotoLoader
from hashbench.data.raw.items import PhotoItems

_CAPTION_FILES = ("Flickr8k.token.txt", "captions.txt")
_SPLIT_FILES = {"train": "Flickr_8k.trainImages.txt", "test": "Flickr_8k.testImages.txt"}
_TOKEN_LINE = re.compile(r"([^\t]+)#\d+\t(.*)")
"""A line of the token file has an image's name, the caption's number after a #, a tab and the caption."""


class Flickr8k(PhotoLoader):
    """Flickr8k has 8,091 photographs with five captions each.

    There are no labels, so each caption must find its own photograph, and each photograph its own captions.
    The modality `I` is the photograph, and the modality `T` is a caption.

    If the published lists `Flickr_8k.trainImages.txt` and `Flickr_8k.testImages.txt` are there and you do not
    set `queries`, those lists give the training set and the queries. Without the lists, 1,000 photographs are
    drawn as queries for each seed.

    hashbench cannot download this data set. Unpack the authors' release or Kaggle's copy so that
    `$HASHBENCH_DATA/flickr8k/` holds the folder of images, and either `Flickr8k.token.txt` or `captions.txt`.
    An image whose file is absent counts as a missing modality. Name an `image` and a `text` encoder, as the
    shipped config `flickr8k` does, and run `hashbench extract` to make the features.

    The data set is by Hodosh, Young and Hockenmaier (JAIR 2013).
    """

    title = "Flickr8k"
    citation = """@article{hodosh2013framing, author={Micah Hodosh and Peter Young and Julia Hockenmaier},
        title={Framing Image Description as a Ranking Task: Data, Models and Evaluation Metrics},
        journal={Journal of Artificial Intelligence Research}, volume={47}, pages={853--899}, year={2013}}"""
    default_queries = 1000

    path: str | None = None
    """This is the folder that holds the file of captions and the folder of images, relative to the config. By
    default it is `$HASHBENCH_DATA/flickr8k/`."""

    def _folder(self) -> Path:
        return Path(self.path or data_folder().absolute() / "flickr8k")

    def _find(self, name: str) -> Path | None:
        """Return the file of this name in the folder, or in a folder just below it."""
        paths = [self._folder() / name, *sorted(self._folder().glob(f"*/{name}"))]
        return next((path for path in paths if path.is_file()), None)

    def item_sources(self) -> dict[str, Source]:
        """Return the captions and, unless the config states `queries`, any lists of the published split."""
        captions = next(filter(None, map(self._find, _CAPTION_FILES)), None)
        if captions is None:
            raise InputError(
                f"{self._folder()} holds no {' or '.join(_CAPTION_FILES)}. Unpack Flickr8k there, with the "
                "folder of its images, or correct `path`."
            )
        sources = {"captions": Source(captions)}
        lists = {part: self._find(name) for part, name in _SPLIT_FILES.items()}
        if self.queries is None and all(lists.values()):
            sources |= {part: Source(path) for part, path in lists.items() if path}
        return sources

    def parse_items(self, sources: dict[str, Source]) -> PhotoItems:
        captions = defaultdict(list)
        for image, caption in _images_and_captions(sources["captions"]):
            captions[image].append(caption)
        images = sorted(captions)
        folders = folders_of_images(self._folder() / sources["captions"].name, images)
        if not folders:
            raise InputError(
                f"the images that {sources['captions']} names, such as {abridged(images)}, are in no folder "
                f"near that file. Unpack the images in {self._folder()}."
            )
        # The token file has captions for one image that was never published.
        unpublished = [
            name for name in images if name.endswith(".jpg.1") and not os.path.isfile(folders[0] / name)
        ]
        images = [name for name in images if name not in unpublished]

        queries = []
        caveats = []
        if "test" in sources:
            train, test = (set(_lines(sources[part])) for part in _SPLIT_FILES)
            images = [name for name in images if name in train or name in test]
            queries = [name in test for name in images]
            caveats.append("the published split into training and test images")
        return PhotoItems(
            folder=str(folders[0]),
            images=images,
            texts=[captions[name] for name in images],
            labels=no_labels(len(images)),
            caveats=caveats,
            queries=queries,
        )


def _lines(source: Source) -> list[str]:
    with source.text() as text:
        return [line.strip("\r\n ") for line in text]


def _images_and_captions(source: Source) -> list[tuple[str, str]]:
    """Read the token file, or else a table with the columns image and caption."""
    lines = _lines(source)
    if not _TOKEN_LINE.fullmatch(next(filter(None, lines), "")):
        headings = ["image", "caption"]
        table = read_table(source, Variable(), headed=headings)
        places = column_places(headings, table.columns.names, table.name)
        images, captions = (legible_texts(source, table, Variable(), place) for place in places)
        return [(image, caption) for image, caption in zip(images, captions, strict=True) if image]
    pairs = []
    for number, line in enumerate(lines, 1):
        parts = _TOKEN_LINE.fullmatch(line)
        if parts:
            pairs.append((parts[1], parts[2]))
        elif line.strip():
            raise line_error(
                source,
                number,
                "the line should hold IMAGE#N, a tab and a caption, but does not. Download the file again.",
            )
    return pairs
