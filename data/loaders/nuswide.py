"""NUS-WIDE (Chua et al., CIVR 2009), from the files of its official download."""

from array import array
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import compress
from typing import Literal

import numpy as np
from pydantic import Field
from scipy.sparse import csr_array

from hashbench.core.errors import InputError
from hashbench.data.dataset import Dataset, Facts, assemble
from hashbench.data.files.formats.lines import (
    bad_line,
    check_same_rows,
    fields,
    number_blocks,
    read_flags,
    read_names,
)
from hashbench.data.files.formats.sources import Source
from hashbench.data.loaders.downloads import Download, Folder
from hashbench.data.loaders.encoder_options import FeaturesOrPhotos, refuse_common_tags
from hashbench.data.loaders.loader import Loader
from hashbench.data.loaders.photo_loader import PhotoLoader
from hashbench.data.raw.items import PhotoItems, folder_holding

# These are the sizes of the official files.
_IMAGES = 269_648
_SIFT_WORDS = 500
_CONCEPTS = 81
_VOCABULARY = 5018
_POSITIVES = 503_848
"""The number of pairs of an image and a concept."""

# These are the choices of the PM2H paper.
_DEFAULT_TAGS = 2000
_DEFAULT_MIN_TAGS = 10

_PAGE = "from the links at github.com/NExTplusplus/NUS-WIDE"
_GROUND_TRUTH = Download("Groundtruth.zip", ("Labels_*.txt",), steps=f"download Groundtruth.zip {_PAGE}")
_ANNOTATIONS = (
    _GROUND_TRUTH,
    Download("ConceptsList.zip", ("Concepts81.txt",), steps=f"download ConceptsList.zip {_PAGE}"),
    Download(
        "NUS_WID_Tags.zip", ("All_Tags.txt", "Final_Tag_List.txt"), steps=f"download NUS_WID_Tags.zip {_PAGE}"
    ),
)
_FEATURES = Download(
    "NUS_WID_Low_Level_Features.rar",
    ("BoW_int.dat",),
    steps="download NUS_WID_Low_Level_Features.rar from OpenDataLab's copy of NUS-WIDE, "
    "and unpack it there (`unrar x`)",
)


@dataclass(frozen=True)
class _Annotations:
    """The tags and the labels of all the images."""

    vocabulary: list[str]
    """The official tags, in alphabetical order."""
    tags: csr_array
    """0/1, images x official tags."""
    labels: np.ndarray
    """Booleans, images x the concepts that are kept."""
    keep: np.ndarray
    """Whether the options keep each image."""
    warnings: list[str]


class NusWide(FeaturesOrPhotos):
    """NUS-WIDE has Flickr images, their tags and 81 labels.

    The labels are called concepts, and an image may have several. The modality `I` says how often each of 500
    small patterns occurs in the image. Such patterns are known as SIFT visual words. The modality `T` has a
    0/1 feature for each of the 2,000 commonest tags. By default, only those of the 269,648 images that have
    at least 10 tags are kept, and 10% of them are drawn as queries for each seed.

    hashbench cannot download this data set. Put these files anywhere under `$HASHBENCH_DATA/nuswide/`, where
    zip archives need not be unpacked:

    - `Groundtruth.zip`, `ConceptsList.zip` and `NUS_WID_Tags.zip`, from the links at
      github.com/NExTplusplus/NUS-WIDE.
    - `BoW_int.dat`, which you unpack from `NUS_WID_Low_Level_Features.rar`. OpenDataLab has a copy of that
      archive.

    To make your own features from the photographs and tags, name an `image` and a `text` encoder, as the
    shipped config `nuswide-photos` does. In place of `BoW_int.dat`, you then need the unpacked folder of
    photographs, `Flickr/`, and the file `Imagelist.txt` from `ImageList.zip`. An image whose file is absent
    counts as a missing modality. Some papers use a subset of 190,421 images. To apply their filter, set
    `concepts: 21`, `common_tags: 1000` and `min_tags: 0`.

    The data set is by Chua et al. (CIVR 2009).
    """

    title = "NUS-WIDE"
    citation = """@inproceedings{chua2009nuswide, author={Tat-Seng Chua and Jinhui Tang and Richang Hong and
        Haojie Li and Zhiping Luo and Yantao Zheng}, title={{NUS-WIDE}: A Real-World Web Image Database from
        {N}ational {U}niversity of {S}ingapore}, booktitle={ACM International Conference on Image and Video
        Retrieval (CIVR)}, year={2009}}"""
    default_queries = 0.1
    downloads = (*_ANNOTATIONS, _FEATURES)

    min_tags: int = Field(_DEFAULT_MIN_TAGS, ge=0)
    """Only the images with at least this many tags are kept, and `0` keeps them all. A tag counts only if it
    is among the 5,018 official tags."""
    tags: int = Field(_DEFAULT_TAGS, ge=1)
    """This many of the commonest official tags become the features of the modality `T`. Tags that are equally
    common are taken in alphabetical order. The option has no effect on the features if you name encoders."""
    concepts: int = Field(_CONCEPTS, ge=1, le=_CONCEPTS)
    """This many of the commonest concepts are the labels. With fewer than 81, only the images that have at
    least one of those concepts are kept. Many papers use `10` or `21`, together with `min_tags: 0`."""
    common_tags: Literal[1000] | None = None
    """With `1000`, which is the only value, each image's text holds only the tags on the official list of
    1,000, and images with no such tag are dropped. The option needs an `image` and a `text` encoder. By
    default the text holds all the image's official tags."""

    @classmethod
    def loaders(cls) -> tuple[type[Loader], type[Loader]]:
        return NusWideFeatures, NusWidePhotos

    def _annotations(self, sources: dict[str, Source]) -> _Annotations:
        """Read the tags and the labels, and apply the options `min_tags` and `concepts`."""
        columns = {source: read_flags(source) for key, source in sources.items() if key.startswith("Labels_")}
        vocabulary = sorted(read_names(sources["vocabulary"]))
        if len(vocabulary) < self.tags:
            raise InputError(
                f"{sources['vocabulary']} lists {len(vocabulary):,} tags, and `tags` asks for {self.tags:,}. "
                "Lower `tags` or, if the file is cut short, download it again."
            )
        tags = _read_tag_matrix(sources["tags"], vocabulary)
        image_count = tags.shape[0]
        warnings = _check_vocabulary(sources["vocabulary"], len(vocabulary), image_count)
        row_counts = [(source, len(column)) for source, column in columns.items()]
        check_same_rows((sources["tags"], image_count), *row_counts)

        labels = np.column_stack(list(columns.values()))
        if image_count == _IMAGES and labels.sum() != _POSITIVES:
            raise InputError(
                f"the label files beside {next(iter(columns))} mark {labels.sum():,} images in all, not "
                f"{_POSITIVES:,}. One of the files is altered, so download Groundtruth.zip again."
            )
        tags_per_image = np.diff(tags.indptr)
        keep = tags_per_image >= self.min_tags
        if self.concepts < _CONCEPTS:
            labels = labels[:, _commonest_columns(labels, self.concepts)]
            keep &= labels.any(axis=1)
        if not keep.any():
            raise InputError(f"no image in {sources['tags']} has {self.min_tags} tags. Lower `min_tags`.")
        return _Annotations(vocabulary, tags, labels, keep, warnings)

    def _caveats(self) -> list[str]:
        if self.concepts == _CONCEPTS:
            caveats = [f"all {_CONCEPTS} concepts"]
        else:
            caveats = [f"the {self.concepts} commonest concepts"]
        if self.min_tags:
            caveats.append(f"only images with at least {self.min_tags} tags")
        return caveats


class NusWideFeatures(NusWide):
    """The loader of the published SIFT words and of the tags."""

    def sources(self) -> dict[str, Source]:
        refuse_common_tags(self.common_tags)
        return _annotation_sources_and(_FEATURES)

    def parse(self, sources: dict[str, Source]) -> Dataset:
        annotations = self._annotations(sources)
        keep = annotations.keep
        image_count = len(keep)
        words, rows_in_file = _read_sift_words(sources["BoW_int.dat"], keep)
        check_same_rows((sources["tags"], image_count), (sources["BoW_int.dat"], rows_in_file))
        tags = annotations.tags[keep][:, _commonest_columns(annotations.tags, self.tags)]

        as_in_paper = (
            image_count == _IMAGES
            and self.min_tags == _DEFAULT_MIN_TAGS
            and self.tags == _DEFAULT_TAGS
            and self.concepts == _CONCEPTS
        )
        facts = Facts(
            caveats=[*self._caveats(), f"the {self.tags:,} commonest tags as text features"],
            warnings=annotations.warnings,
            notes=[f"{len(words):,} of {image_count:,} images are kept; the PM2H paper keeps about 110,000."],
            synthetic="stand-in" in sources,
            paper="nuswide" if as_in_paper else None,
        )
        views = [(str(sources["BoW_int.dat"]), words), (str(sources["tags"]), tags)]
        return assemble(views, annotations.labels[keep], facts=facts)


class NusWidePhotos(PhotoLoader, NusWide):
    """The loader of the photographs and their tags."""

    def item_sources(self) -> dict[str, Source]:
        files = ["Imagelist.txt"]
        if self.common_tags:
            files += ["TagList1k.txt", "AllTags1k.txt"]
        steps = f"download ImageList.zip and NUS_WID_Tags.zip {_PAGE}"
        return _annotation_sources_and(Download("ImageList.zip", tuple(files), steps=steps))

    def parse_items(self, sources: dict[str, Source]) -> PhotoItems:
        annotations = self._annotations(sources)
        keep = annotations.keep
        images = [line.replace("\\", "/") for _, line in sources["Imagelist.txt"].lines()]
        check_same_rows((sources["tags"], len(keep)), (sources["Imagelist.txt"], len(images)))
        caveats = self._caveats()
        if self.common_tags:
            texts = list(_common_tag_texts(sources))
            check_same_rows((sources["tags"], len(keep)), (sources["AllTags1k.txt"], len(texts)))
            keep = keep & np.array([bool(text) for text in texts])
            caveats.append("only images with at least one of the 1,000 commonest tags")
        else:
            texts = list(_official_tag_texts(annotations))
        first_subfolder = images[0].partition("/")[0]
        return PhotoItems(
            folder=str(folder_holding(Folder("nuswide").path, first_subfolder, "the photographs")),
            images=list(compress(images, keep)),
            texts=[[text] for text in compress(texts, keep)],
            labels=annotations.labels[keep],
            are_tags=True,
            caveats=caveats,
        )


def _annotation_sources_and(download: Download) -> dict[str, Source]:
    """Find the files of the tags and the labels, and those of one more download."""
    folder = Folder("nuswide")
    folder.require((*_ANNOTATIONS, download))
    sources = {name: folder.find(name) for name in download.holds}
    sources["concepts"] = folder.find("Concepts81.txt")
    sources["tags"] = folder.find("All_Tags.txt")
    sources["vocabulary"] = folder.find("Final_Tag_List.txt")
    concepts = read_names(sources["concepts"])
    if len(concepts) != _CONCEPTS:
        raise InputError(
            f"{sources['concepts']} names {len(concepts)} concepts, not {_CONCEPTS}. Download it again."
        )
    # The *_Train and *_Test files order the images differently, so they are never read.
    label_files = tuple(f"Labels_{concept}.txt" for concept in concepts)
    folder.require((Download(_GROUND_TRUTH.name, label_files, steps=_GROUND_TRUTH.steps),))
    sources |= {name: folder.find(name) for name in label_files}
    return sources | folder.stand_in_mark()


def _check_vocabulary(source: Source, tag_count: int, image_count: int) -> list[str]:
    """Return a warning if the list of tags is not the official one. Refuse it if it is surely cut short."""
    if tag_count == _VOCABULARY:
        return []
    fault = (
        f"lists {tag_count:,} tags, not the official {_VOCABULARY:,}, which changes the images that are kept."
    )
    if image_count == _IMAGES and tag_count < _VOCABULARY:
        raise InputError(f"{source} {fault} The file is cut short, so download it again.")
    return [f"{source.name} {fault} The file may be cut short. If so, download it again."]


def _read_sift_words(source: Source, keep: np.ndarray) -> tuple[np.ndarray, int]:
    """Return the rows of the images that are kept, and the number of rows that the file has."""
    words = np.empty((keep.sum(), _SIFT_WORDS), np.float32)
    rows_read = 0
    rows_kept = 0
    for block in number_blocks(source, source.lines(), _SIFT_WORDS):
        if rows_read + len(block) <= len(keep):
            kept = block[keep[rows_read : rows_read + len(block)]]
            words[rows_kept : rows_kept + len(kept)] = kept
            rows_kept += len(kept)
        rows_read += len(block)
    return words, rows_read


def _read_tag_matrix(source: Source, vocabulary: list[str]) -> csr_array:
    """Return 0/1, images x official tags. Each line is one image, though some Flickr ids occur twice."""
    column_of = {tag: column for column, tag in enumerate(vocabulary)}
    columns = array("i")
    starts = [0]
    for number, line in source.lines():
        flickr_id, *tags = fields(line.lower()) or [""]
        if not flickr_id.isdecimal():
            raise bad_line(source, number, "a Flickr id and then tags", line)
        columns.extend({column_of[tag] for tag in tags if tag in column_of})
        starts.append(len(columns))
    ones = np.ones(len(columns), np.float32)
    return csr_array((ones, np.array(columns), starts), shape=(len(starts) - 1, len(vocabulary)))


def _official_tag_texts(annotations: _Annotations) -> Iterator[str]:
    """Yield each image's official tags, as one text."""
    tags = annotations.tags
    for columns in np.split(tags.indices, tags.indptr[1:-1]):
        yield " ".join(annotations.vocabulary[column] for column in sorted(columns))


def _common_tag_texts(sources: dict[str, Source]) -> Iterator[str]:
    """Yield each image's tags among the 1,000 common ones, as one text.

    The tags are read from the official matrix, which differs a little from All_Tags.txt.
    """
    words = np.array(read_names(sources["TagList1k.txt"]))
    matrix = sources["AllTags1k.txt"]
    for block in number_blocks(matrix, matrix.lines(), len(words)):
        for row in block:
            yield " ".join(words[row > 0])


def _commonest_columns(marks: np.ndarray | csr_array, count: int) -> np.ndarray:
    """Return the `count` columns that are set most often. In a tie, the earlier column comes first."""
    return np.argsort(-marks.sum(axis=0), kind="stable")[:count]
