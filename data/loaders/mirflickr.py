"""MIRFLICKR-25k (Huiskes and Lew, MIR 2008), with the features of Costa, Traina and Traina (SAC 2014)."""

from collections.abc import Iterator
from typing import Literal

import numpy as np
from pydantic import Field

from hashbench.core.errors import InputError
from hashbench.data.dataset import Dataset, Facts, assemble
from hashbench.data.files.formats.lines import (
    Line,
    bad_line,
    check_same_rows,
    fields,
    is_number,
    number_blocks,
    spaced,
)
from hashbench.data.files.formats.sources import Source
from hashbench.data.loaders.downloads import Download, Folder
from hashbench.data.loaders.encoder_options import FeaturesOrPhotos, refuse_common_tags
from hashbench.data.loaders.loader import Loader
from hashbench.data.loaders.photo_loader import PhotoLoader
from hashbench.data.raw.items import PhotoItems, commonest, folder_holding

_ANNOTATIONS = "mirflickr25k_annotations_v080.zip"
_FEATURES_URL = (
    "https://raw.githubusercontent.com/alceufc/mirflickr_features/cba7c860680937efa276357bafbf9cd29cba04a8/"
)
_SIFT = "mirflickr_sift_100.txt"
_GIST = "mirflickr_GIST.txt"
_IMAGES = 25_000
_POSITIVES = {24: 92_902, 38: 117_906}
"""With 24 labels and with 38, the official files hold this many pairs of an image and a label."""
_STRICT = "baby bird car clouds dog female flower male night people portrait river sea tree"
"""Each of these labels also has a stricter form, in a file whose name ends in _r1."""
_LOOSE = "animals food indoor lake plant_life sky structures sunset transport water"
_LABELS = sorted(f"{_STRICT} {_LOOSE}".split())
_LABEL_FILES = (*(f"{name}.txt" for name in _LABELS), *(f"{name}_r1.txt" for name in _STRICT.split()))


class MirFlickr(FeaturesOrPhotos):
    """MIRFLICKR-25k has 25,000 Flickr images and 38 labels.

    An image may have several labels. By default both modalities describe the image. `SIFT` says how often
    each of 100 small patterns, known as visual words, occurs in the image. `GIST` has 512 features that
    describe the layout of the whole scene. Unless you set `queries`, 2,000 examples are drawn as queries for
    each seed.

    `hashbench data fetch mirflickr25k` downloads the labels and the features. They may lie anywhere under
    `$HASHBENCH_DATA/mirflickr25k/`, unpacked or in zip archives. The official download has no features, so
    these come from github.com/alceufc/mirflickr_features. They have the sizes that the PM2H paper gives, but
    may not be the features that it used.

    To make your own features from the photographs and tags, name an `image` and a `text` encoder, as the
    shipped config `mirflickr-photos` does. The modalities are then `I` and `T`. Unpack the official
    `mirflickr25k.zip` beside the labels, which gives a folder `mirflickr/`. An image whose file is absent
    counts as a missing modality. Some papers use a subset of 20,015 images. To apply their filter, set
    `labels: 24`, `common_tags: 1386` and `drop_unlabelled: true`.

    The data set is by Huiskes and Lew (MIR 2008), and the features are by Costa, Traina and Traina (SAC
    2014).
    """

    title = "MIRFLICKR-25k"
    citation = """@inproceedings{huiskes2008mirflickr, author={Mark J. Huiskes and Michael S. Lew}, title={The
        {MIR} {F}lickr Retrieval Evaluation}, booktitle={ACM International Conference on Multimedia
        Information Retrieval (MIR)}, year={2008}}"""
    default_queries = 2000
    downloads = (
        Download(
            _ANNOTATIONS, _LABEL_FILES, f"https://press.liacs.nl/mirflickr/mirflickr25k.v3b/{_ANNOTATIONS}"
        ),
        *(Download(f"{name}.zip", (name,), f"{_FEATURES_URL}{name}.zip") for name in (_SIFT, _GIST)),
    )

    labels: Literal[24, 38] = 38
    """This is the number of labels, which is `24` or `38`. The data set has a label for each of 24 concepts,
    such as `dog`. For 14 of the concepts it also has a second, stricter label, which marks only the images
    that clearly show the concept. `24` leaves out the stricter labels."""
    common_tags: int | None = Field(None, ge=1)
    """Each image's text holds only the tags that are among this many of the commonest, and images with no
    such tag are dropped. The option needs an `image` and a `text` encoder. By default every tag is kept."""

    @classmethod
    def loaders(cls) -> tuple[type[Loader], type[Loader]]:
        return MirFlickrFeatures, MirFlickrPhotos


class MirFlickrFeatures(MirFlickr):
    """The loader of the published SIFT and GIST features."""

    default_modalities = ("SIFT", "GIST")

    def sources(self) -> dict[str, Source]:
        refuse_common_tags(self.common_tags)
        folder = Folder("mirflickr25k")
        folder.require(self.downloads)
        files = (_SIFT, _GIST, *_LABEL_FILES[: self.labels])
        return {name: folder.find(name) for name in files} | folder.stand_in_mark()

    def parse(self, sources: dict[str, Source]) -> Dataset:
        sift = _read_features(sources[_SIFT])
        gist = _read_features(sources[_GIST])
        check_same_rows((sources[_SIFT], len(sift)), (sources[_GIST], len(gist)))
        labels = _read_labels(sources, self.labels, len(sift))
        as_in_paper = sift.shape == (_IMAGES, 100) and gist.shape[1] == 512 and self.labels == 38
        facts = Facts(
            caveats=[f"{self.labels} labels"],
            synthetic="stand-in" in sources,
            paper="mirflickr25k" if as_in_paper else None,
        )
        return assemble([(str(sources[_SIFT]), sift), (str(sources[_GIST]), gist)], labels, facts=facts)


class MirFlickrPhotos(PhotoLoader, MirFlickr):
    """The loader of the photographs and their tags."""

    def item_sources(self) -> dict[str, Source]:
        folder = Folder("mirflickr25k")
        folder.require(self.downloads[:1])
        top = folder_holding(folder.path, "meta/tags/tags1.txt", "mirflickr25k.zip")
        tag_files = {path.name: Source(path) for path in (top / "meta/tags").glob("tags*.txt")}
        label_files = {name: folder.find(name) for name in _LABEL_FILES[: self.labels]}
        return label_files | dict(sorted(tag_files.items()))

    def parse_items(self, sources: dict[str, Source]) -> PhotoItems:
        image_count = len(sources) - self.labels  # Every image has one file of tags.
        numbers = range(1, image_count + 1)
        tag_files = [f"tags{number}.txt" for number in numbers]
        for name in tag_files:
            if name not in sources:
                raise InputError(f"meta/tags/{name} is absent. Unpack mirflickr25k.zip again.")
        tags = [_read_tags(sources[name]) for name in tag_files]
        items = PhotoItems(
            folder=str(sources["tags1.txt"].path.parents[2]),
            images=[f"im{number}.jpg" for number in numbers],
            texts=[[" ".join(image_tags)] for image_tags in tags],
            labels=_read_labels(sources, self.labels, image_count),
            are_tags=True,
            caveats=[f"{self.labels} labels"],
        )
        if self.common_tags:
            return items.with_tags_among(commonest(tags, self.common_tags))
        return items


def _read_tags(source: Source) -> list[str]:
    return [line.casefold() for _, line in source.lines()]


def _read_features(source: Source) -> np.ndarray:
    """Read a file whose header has one @attribute line for each feature, and ends in a @data line."""
    lines = source.lines()
    width = 0
    for _, line in lines:
        if line.lower().startswith("@data"):
            break
        if line.lower().startswith("@attribute"):
            width += 1
    blocks = list(number_blocks(source, _without_label_words(lines, width), width)) if width else []
    if not blocks:
        raise InputError(
            f"{source} should have @attribute lines, an @data line and then one line for each image. The "
            "file is cut short or is the wrong file, so download it again."
        )
    return np.vstack(blocks)


def _without_label_words(lines: Iterator[Line], width: int) -> Iterator[Line]:
    """Each line holds an image's `width` numbers, and then the names of its labels. Yield the numbers."""
    for number, line in lines:
        values = spaced(line).split(maxsplit=width)
        words = values[width].split() if len(values) > width else []
        if any(map(is_number, words)):
            yield number, line  # The line has too many numbers, which `number_blocks` will report.
        else:
            yield number, " ".join(values[:width])


def _read_labels(sources: dict[str, Source], label_count: int, image_count: int) -> np.ndarray:
    """Return booleans, images x labels, from one file for each label."""
    columns = [_read_label(sources[name], image_count) for name in _LABEL_FILES[:label_count]]
    labels = np.column_stack(columns)
    if image_count == _IMAGES and labels.sum() != _POSITIVES[label_count]:
        raise InputError(
            f"the label files beside {sources[_LABEL_FILES[0]]} list {labels.sum():,} images in all, not "
            f"{_POSITIVES[label_count]:,}. One of the files is cut short or altered, so download "
            f"{_ANNOTATIONS} again."
        )
    return labels


def _read_label(source: Source, image_count: int) -> np.ndarray:
    """Return whether each image has a label. The file lists the numbers of the images that do, from 1."""
    marked = np.zeros(image_count, bool)
    for number, line in source.lines():
        for value in fields(line):
            if not (value.isdecimal() and len(value) < 10 and 1 <= int(value) <= image_count):
                expected = f"an image number from 1 to {image_count}"
                raise bad_line(source, number, expected, line)
            marked[int(value) - 1] = True
    if not marked.any():
        raise InputError(
            f"{source} lists no image, so it is empty or cut short. Download {_ANNOTATIONS} again."
        )
    return marked
