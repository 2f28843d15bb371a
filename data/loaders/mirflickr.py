"""MIRFLICKR-25k (Huiskes and Lew, MIR 2008), with the features of Costa, Traina and Traina (SAC 2014)."""

from collections.abc import Iterator
from typing import Literal

import numpy as np
from pydantic import Field

from hashbench.core.errors import InputError
from hashbench.data.dataset import Dataset, Facts, assemble
from hashbench.data.files.formats.lines import bad_line, fields, is_number, number_blocks, same_rows, spaced
from hashbench.data.files.formats.sources import Download, Folder, Source
from hashbench.data.loaders.photo_loader import PhotoLoader
from hashbench.data.raw.items import PhotoItems, commonest, folder_holding

_ANNOTATIONS = "mirflickr25k_annotations_v080.zip"
_FEATURES = (
    "https://raw.githubusercontent.com/alceufc/mirflickr_features/cba7c860680937efa276357bafbf9cd29cba04a8/"
)
_SIFT, _GIST = "mirflickr_sift_100.txt", "mirflickr_GIST.txt"
_IMAGES, _POSITIVES = 25_000, {24: 92_902, 38: 117_906}
_STRICT = "baby bird car clouds dog female flower male night people portrait river sea tree"
_LOOSE = "animals food indoor lake plant_life sky structures sunset transport water"
_LABELS = sorted(f"{_STRICT} {_LOOSE}".split())
_LABEL_FILES = (*(f"{name}.txt" for name in _LABELS), *(f"{name}_r1.txt" for name in _STRICT.split()))


class MirFlickr(PhotoLoader):
    """25,000 Flickr images with 38 labels: SIFT words (100) and GIST (512)."""

    title = "MIRFLICKR-25k"
    citation = """@inproceedings{huiskes2008mirflickr, author={Mark J. Huiskes and Michael S. Lew}, title={The
        {MIR} {F}lickr Retrieval Evaluation}, booktitle={ACM International Conference on Multimedia
        Information Retrieval (MIR)}, year={2008}}"""
    default_queries = 2000
    default_modalities = ("SIFT", "GIST")
    downloads = (
        Download(
            _ANNOTATIONS, _LABEL_FILES, f"https://press.liacs.nl/mirflickr/mirflickr25k.v3b/{_ANNOTATIONS}"
        ),
        *(Download(f"{name}.zip", (name,), f"{_FEATURES}{name}.zip") for name in (_SIFT, _GIST)),
    )

    labels: Literal[24, 38] = 38
    """24 leaves out the 14 stricter labels."""
    common_tags: int | None = Field(None, ge=1)
    """With `image` and `text`: keeps this many of the commonest tags, and the images that have one."""

    def item_sources(self) -> dict[str, Source]:
        folder = Folder("mirflickr25k")
        folder.require(self.downloads[:1])
        top = folder_holding(folder.path, "meta/tags/tags1.txt", "mirflickr25k.zip")
        tags = {path.name: Source(path) for path in (top / "meta/tags").glob("tags*.txt")}
        return {name: folder.find(name) for name in _LABEL_FILES[: self.labels]} | dict(sorted(tags.items()))

    def parse_items(self, sources: dict[str, Source]) -> PhotoItems:
        numbers = range(1, len(sources) - self.labels + 1)
        if absent := [name for number in numbers if (name := f"tags{number}.txt") not in sources]:
            raise InputError(f"meta/tags/{absent[0]} is absent. Unpack mirflickr25k.zip again.")
        tags = [[line.casefold() for _, line in sources[f"tags{number}.txt"].lines()] for number in numbers]
        folder, images = sources["tags1.txt"].path.parents[2], [f"im{number}.jpg" for number in numbers]
        texts, labels = [[" ".join(own)] for own in tags], self._labels(sources, len(numbers))
        items = PhotoItems(
            str(folder), images, texts, labels, are_tags=True, caveats=[f"{self.labels} labels"]
        )
        return items.with_tags_among(commonest(tags, self.common_tags)) if self.common_tags else items

    def sources(self) -> dict[str, Source]:
        if self.image:
            return self.item_sources()
        if self.common_tags:
            raise InputError(
                "`common_tags` is for the photographs. Name an `image` and a `text` encoder, or remove it."
            )
        folder = Folder("mirflickr25k")
        folder.require(self.downloads)
        files = (_SIFT, _GIST, *_LABEL_FILES[: self.labels])
        return {name: folder.find(name) for name in files} | folder.stand_in_mark()

    def parse(self, sources: dict[str, Source]) -> Dataset:
        if self.image:
            return super().parse(sources)
        views = {sources[name]: _features(sources[name]) for name in (_SIFT, _GIST)}
        same_rows(*((source, len(view)) for source, view in views.items()))
        sift, gist = views.values()
        labels = self._labels(sources, len(sift))
        as_in_paper = (*sift.shape, gist.shape[1], self.labels) == (_IMAGES, 100, 512, 38)
        facts = Facts(
            caveats=[f"{self.labels} labels"],
            synthetic="stand-in" in sources,
            paper="mirflickr25k" if as_in_paper else None,
        )
        return assemble([(str(source), view) for source, view in views.items()], labels, 0, facts)

    def _labels(self, sources: dict[str, Source], images: int) -> np.ndarray:
        labels = np.column_stack([_marked(sources[name], images) for name in _LABEL_FILES[: self.labels]])
        if images == _IMAGES and (total := labels.sum()) != _POSITIVES[self.labels]:
            raise InputError(
                f"the label files beside {sources[_LABEL_FILES[0]]} list {total:,} images in all, not "
                f"{_POSITIVES[self.labels]:,}. One is cut short or altered: download {_ANNOTATIONS} again."
            )
        return labels


def _features(source: Source) -> np.ndarray:
    """After a header with one @attribute a feature, each line holds an image's numbers, then label words."""
    lines, width = source.lines(), 0
    for _, line in lines:
        if line.lower().startswith("@data"):
            break
        width += line.lower().startswith("@attribute")

    def without_words() -> Iterator[tuple[int, str]]:
        for number, line in lines:
            values = spaced(line).split(maxsplit=width)
            words = values[width] if len(values) > width else ""
            yield number, line if any(map(is_number, words.split())) else " ".join(values[:width])

    blocks = list(number_blocks(source, without_words(), width)) if width else []
    if not blocks:
        raise InputError(
            f"{source} needs @attribute lines, an @data line and then one line an image. "
            "It is cut short or is another file: download it again."
        )
    return np.vstack(blocks)


def _marked(source: Source, images: int) -> np.ndarray:
    marked = np.zeros(images, bool)
    for number, line in source.lines():
        for value in fields(line):
            if not (value.isdecimal() and len(value) < 10 and 1 <= int(value) <= images):
                raise bad_line(
                    source, number, f"an image number from 1 to {images} (the features' rows)", line
                )
            marked[int(value) - 1] = True
    if not marked.any():
        raise InputError(
            f"{source} lists no image, so it is empty or cut short. Download {_ANNOTATIONS} again."
        )
    return marked
