"""The items of a data set that has no features yet."""

import json
import os
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from hashbench.core.digests import Arrays
from hashbench.core.errors import InputError

IMAGE_VIEW = 0
TEXT_VIEW = 1


@dataclass(frozen=True)
class PhotoItems:
    """The image, the texts and the labels of each item."""

    folder: str
    """The folder that the images' names are relative to."""
    images: list[str]
    """The name of each item's image, or an empty string if the item has no image."""
    texts: list[list[str]]
    """Each item's captions. An item's tags together count as one caption."""
    labels: np.ndarray
    are_tags: bool = False
    caveats: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    groups: list[str] = field(default_factory=list)
    """The name of each item's group, if the config states groups."""
    queries: list[bool] = field(default_factory=list)
    """Whether each item is a query, if the files state a split."""
    unread_labels: list[str] = field(default_factory=list)
    """Where there are no labels: whatever was not read, and may be labels."""
    numbers: list[int] = field(default_factory=list)
    """After `one_for_each_caption`: the number of the item that each entry was made from."""

    def path(self, row: int) -> str:
        return os.path.join(self.folder, self.images[row])

    def take(self, keep: np.ndarray, others: str) -> "PhotoItems":
        """Return the items that `keep` marks. `others` describes the dropped items, for a caveat."""
        if not keep.any():
            raise InputError(
                f"the data set has only {others}, so nothing is left to use. Check its files and options."
            )
        caveats = list(self.caveats)
        if not keep.all():
            caveats.append(f"{others} were dropped, {np.count_nonzero(~keep):,} in all")
        return replace(self._at(np.flatnonzero(keep).tolist()), caveats=caveats)

    def one_for_each_caption(self) -> "PhotoItems":
        """Return an entry for each caption, which repeats its item's image. An item with no caption stays."""
        texts = [[[caption] for caption in captions] or [[]] for captions in self.texts]
        numbers = [number for number, own in enumerate(texts) for _ in own]
        if len(numbers) == len(self.texts):
            return self
        return replace(self._at(numbers), texts=[text for own in texts for text in own], numbers=numbers)

    def _at(self, rows: list[int]) -> "PhotoItems":
        return replace(
            self,
            images=[self.images[row] for row in rows],
            texts=[self.texts[row] for row in rows],
            labels=self.labels[rows],
            groups=[self.groups[row] for row in rows if self.groups],
            queries=[self.queries[row] for row in rows if self.queries],
        )

    def with_tags_among(self, vocabulary: Iterable[str]) -> "PhotoItems":
        """Remove all tags but these, and return the items that still have a tag."""
        known = set(vocabulary)
        texts = []
        has_a_tag = []
        for captions in self.texts:
            tags = [tag for tag in " ".join(captions).split() if tag in known]
            texts.append([" ".join(tags)])
            has_a_tag.append(bool(tags))
        items = replace(self, texts=texts)
        return items.take(np.array(has_a_tag), f"images with none of the {len(known):,} commonest tags")

    def pack(self) -> Arrays:
        rest = {name: value for name, value in vars(self).items() if name != "labels"}
        return {"labels": self.labels, "rest": np.frombuffer(json.dumps(rest).encode(), np.uint8)}

    @classmethod
    def unpack(cls, arrays: Arrays) -> "PhotoItems":
        return cls(labels=arrays["labels"], **json.loads(arrays["rest"].tobytes()))


def commonest(words: Iterable[Sequence[str]], count: int) -> list[str]:
    """Return the `count` words that the most items have. Ties are in alphabetical order."""
    counts = Counter(word for item_words in words for word in set(item_words))
    return sorted(counts, key=lambda word: (-counts[word], word))[:count]


def folder_holding(top: Path, inner: str, what: str) -> Path:
    """Return the nearest folder, at most three levels below `top`, in which the path `inner` exists."""
    for depth in range(4):
        folders = sorted(top.glob("*/" * depth)) if depth else [top]
        for folder in folders:
            if (folder / inner).exists():
                return folder
    raise InputError(f"{top} holds no {inner}. Unpack {what} there.")
