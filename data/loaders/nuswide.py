"""NUS-WIDE (Chua et al., CIVR 2009), from the files of its official download."""

from array import array
from collections.abc import Iterator
from itertools import compress
from typing import Literal

import numpy as np
from pydantic import Field
from scipy.sparse import csr_array

from hashbench.core.errors import InputError
from hashbench.data.dataset import Dataset, Facts, assemble
from hashbench.data.files.formats.lines import bad_line, fields, flags, names, number_blocks, same_rows
from hashbench.data.files.formats.sources import Download, Folder, Source
from hashbench.data.loaders.photo_loader import PhotoLoader
from hashbench.data.raw.items import PhotoItems, folder_holding

_IMAGES, _WORDS, _CONCEPTS, _TAGS, _MIN_TAGS = 269_648, 500, 81, 2000, 10
_VOCABULARY, _POSITIVES = 5018, 503_848
_PAGE = "from the links at github.com/NExTplusplus/NUS-WIDE"


class NusWide(PhotoLoader):
    """Flickr images with at least 10 tags: SIFT words (500) and the commonest tags (2,000)."""

    title = "NUS-WIDE"
    citation = """@inproceedings{chua2009nuswide, author={Tat-Seng Chua and Jinhui Tang and Richang Hong and
        Haojie Li and Zhiping Luo and Yantao Zheng}, title={{NUS-WIDE}: A Real-World Web Image Database from
        {N}ational {U}niversity of {S}ingapore}, booktitle={ACM International Conference on Image and Video
        Retrieval (CIVR)}, year={2009}}"""
    default_queries = 0.1
    downloads = (
        Download("Groundtruth.zip", ("Labels_*.txt",), steps=f"download Groundtruth.zip {_PAGE}"),
        Download("ConceptsList.zip", ("Concepts81.txt",), steps=f"download ConceptsList.zip {_PAGE}"),
        Download(
            "NUS_WID_Tags.zip",
            ("All_Tags.txt", "Final_Tag_List.txt"),
            steps=f"download NUS_WID_Tags.zip {_PAGE}",
        ),
        Download(
            "NUS_WID_Low_Level_Features.rar",
            ("BoW_int.dat",),
            steps="download NUS_WID_Low_Level_Features.rar from OpenDataLab's copy of NUS-WIDE, "
            "and unpack it there (`unrar x`)",
        ),
    )

    min_tags: int = Field(_MIN_TAGS, ge=0)
    """Keeps the images with this many of the official tags."""
    tags: int = Field(_TAGS, ge=1)
    """Keeps this many of the commonest official tags."""
    concepts: int = Field(_CONCEPTS, ge=1, le=_CONCEPTS)
    """Keeps this many of the commonest concepts and, below 81, only the images that have one."""
    common_tags: Literal[1000] | None = None
    """With `image` and `text`: keeps the official list of 1,000 tags, and the images that have one."""

    def sources(self) -> dict[str, Source]:
        if self.image:
            return self.item_sources()
        if self.common_tags:
            raise InputError(
                "`common_tags` is for the photographs. Name an `image` and a `text` encoder, or remove it."
            )
        return self._sources_with(self.downloads[3])

    def item_sources(self) -> dict[str, Source]:
        lists = ("Imagelist.txt", *(("TagList1k.txt", "AllTags1k.txt") if self.common_tags else ()))
        return self._sources_with(
            Download("ImageList.zip", lists, steps=f"download ImageList.zip and NUS_WID_Tags.zip {_PAGE}")
        )

    def parse_items(self, sources: dict[str, Source]) -> PhotoItems:
        vocabulary, tagged, labels, keep, _ = self._tags_and_labels(sources)
        images = [line.replace("\\", "/") for _, line in sources["Imagelist.txt"].lines()]
        same_rows((sources["tags"], len(keep)), (sources["Imagelist.txt"], len(images)))
        texts = [
            " ".join(vocabulary[place] for place in sorted(own))
            for own in np.split(tagged.indices, tagged.indptr[1:-1])
        ]
        caveats = self._caveats()
        if self.common_tags:
            texts = list(_common_tags(sources))
            same_rows((sources["tags"], len(keep)), (sources["AllTags1k.txt"], len(texts)))
            keep, caveats = (
                keep & np.array(list(map(bool, texts))),
                [*caveats, "images with one of the 1,000 tags"],
            )
        folder = folder_holding(Folder("nuswide").path, images[0].partition("/")[0], "the photographs")
        kept = [[text] for text in compress(texts, keep)]
        return PhotoItems(
            str(folder), list(compress(images, keep)), kept, labels[keep], are_tags=True, caveats=caveats
        )

    def _sources_with(self, more: Download) -> dict[str, Source]:
        folder = Folder("nuswide")
        folder.require((*self.downloads[:3], more))
        found = {name: folder.find(name) for name in more.holds} | {
            "concepts": folder.find("Concepts81.txt"),
            "tags": folder.find("All_Tags.txt"),
            "vocabulary": folder.find("Final_Tag_List.txt"),
        }
        concepts = names(found["concepts"])
        if len(concepts) != _CONCEPTS:
            raise InputError(
                f"{found['concepts']} names {len(concepts)} concepts, not {_CONCEPTS}. Download it again."
            )
        # The *_Train and *_Test files order the images differently, so they are never read.
        files = tuple(f"Labels_{concept}.txt" for concept in concepts)
        folder.require((Download("Groundtruth.zip", files, steps=self.downloads[0].steps),))
        return found | {name: folder.find(name) for name in files} | folder.stand_in_mark()

    def _tags_and_labels(
        self, sources: dict[str, Source]
    ) -> tuple[list[str], csr_array, np.ndarray, np.ndarray, list[str]]:
        """The official tags, each image's tags and labels, whether it is kept, and any warnings."""
        columns = {source: flags(source) for key, source in sources.items() if key.startswith("Labels_")}
        vocabulary = sorted(names(sources["vocabulary"]))
        if len(vocabulary) < self.tags:
            raise InputError(
                f"{sources['vocabulary']} lists {len(vocabulary):,} tags, and `tags` asks for {self.tags:,}. "
                "Lower `tags` or, if the file is cut short, download it again."
            )
        tagged = _tag_matrix(sources["tags"], vocabulary)
        images, warnings = tagged.shape[0], []
        if len(vocabulary) != _VOCABULARY:
            fault = (
                f"lists {len(vocabulary):,} tags, not the official {_VOCABULARY:,}, so other images are kept."
            )
            if images == _IMAGES and len(vocabulary) < _VOCABULARY:
                raise InputError(f"{sources['vocabulary']} {fault} It is cut short: download it again.")
            warnings.append(f"{sources['vocabulary'].name} {fault} It may be cut short.")
        same_rows((sources["tags"], images), *((source, len(column)) for source, column in columns.items()))

        labels = np.column_stack(list(columns.values()))
        if images == _IMAGES and labels.sum() != _POSITIVES:
            raise InputError(
                f"the label files beside {next(iter(columns))} mark {labels.sum():,} images in all, not "
                f"{_POSITIVES:,}. One is altered: download Groundtruth.zip again."
            )
        keep = np.diff(tagged.indptr) >= self.min_tags
        if self.concepts < _CONCEPTS:
            labels = labels[:, _commonest(labels, self.concepts)]
            keep &= labels.any(axis=1)
        if not keep.any():
            raise InputError(f"no image in {sources['tags']} has {self.min_tags} tags. Lower `min_tags`.")
        return vocabulary, tagged, labels, keep, warnings

    def _caveats(self) -> list[str]:
        concepts = (
            "all 81 concepts" if self.concepts == _CONCEPTS else f"the {self.concepts} commonest concepts"
        )
        return [concepts, *([f"images with at least {self.min_tags} tags"] if self.min_tags else [])]

    def parse(self, sources: dict[str, Source]) -> Dataset:
        if self.image:
            return super().parse(sources)
        _, tagged, labels, keep, warnings = self._tags_and_labels(sources)
        images = len(keep)
        words, read, filled = np.empty((keep.sum(), _WORDS), np.float32), 0, 0
        for block in number_blocks(sources["BoW_int.dat"], sources["BoW_int.dat"].lines(), _WORDS):
            if read + len(block) <= images:
                kept = block[keep[read : read + len(block)]]
                words[filled : filled + len(kept)] = kept
                filled += len(kept)
            read += len(block)
        same_rows((sources["tags"], images), (sources["BoW_int.dat"], read))

        as_in_paper = (images, self.min_tags, self.tags, self.concepts) == (
            _IMAGES,
            _MIN_TAGS,
            _TAGS,
            _CONCEPTS,
        )
        facts = Facts(
            caveats=[*self._caveats(), f"the {self.tags:,} commonest tags"],
            warnings=warnings,
            notes=[f"{len(words):,} of {images:,} images are kept; the PM2H paper keeps about 110,000."],
            synthetic="stand-in" in sources,
            paper="nuswide" if as_in_paper else None,
        )
        tags = tagged[keep][:, _commonest(tagged, self.tags)]
        return assemble(
            [(str(sources["BoW_int.dat"]), words), (str(sources["tags"]), tags)], labels[keep], 0, facts
        )


def _common_tags(sources: dict[str, Source]) -> Iterator[str]:
    """Each image's tags in the official matrix, which differs a little from a count of All_Tags.txt."""
    words, matrix = np.array(names(sources["TagList1k.txt"])), sources["AllTags1k.txt"]
    for block in number_blocks(matrix, matrix.lines(), len(words)):
        yield from (" ".join(words[row > 0]) for row in block)


def _commonest(marks: np.ndarray | csr_array, count: int) -> np.ndarray:
    """The columns that are set most often; ties go to the earlier one."""
    return np.argsort(-marks.sum(axis=0), kind="stable")[:count]


def _tag_matrix(source: Source, vocabulary: list[str]) -> csr_array:
    """Images x official tags. Some Flickr ids occur twice, so an image is its line, not its id."""
    column = {tag: place for place, tag in enumerate(vocabulary)}
    columns, starts = array("i"), [0]
    for number, line in source.lines():
        identifier, *tags = fields(line.lower()) or [""]
        if not identifier.isdecimal():
            raise bad_line(source, number, "a Flickr id and then tags", line)
        columns.extend({column[tag] for tag in tags if tag in column})
        starts.append(len(columns))
    ones = np.ones(len(columns), np.float32)
    return csr_array((ones, np.array(columns), starts), shape=(len(starts) - 1, len(vocabulary)))
