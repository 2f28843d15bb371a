"""The items of a data set that has no features yet."""

import json
import os
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from pathlib import Path

import numpy as np

from hashbench.core.digests import Arrays
from hashbench.core.errors import InputError


@dataclass(frozen=True)
class PhotoItems:
    folder: str
    """What the images' names are relative to."""
    images: list[str]
    """Empty for an item that has none."""
    texts: list[list[str]]
    """Each item's captions. Its tags are one caption."""
    labels: np.ndarray
    are_tags: bool = False
    caveats: list[str] = field(default_factory=list)
    groups: list[str] = field(default_factory=list)
    """The name of each item's group, if the config states groups."""

    def path(self, row: int) -> str:
        return os.path.join(self.folder, self.images[row])

    def take(self, keep: np.ndarray, why: str) -> "PhotoItems":
        """`why` says what the others are, for captions."""
        if not keep.any():
            raise InputError(f"it has only {why}. Check its files and options.")
        dropped = [] if keep.all() else [f"{np.count_nonzero(~keep):,} {why} were dropped"]
        return replace(
            self,
            images=list(compress(self.images, keep)),
            texts=list(compress(self.texts, keep)),
            labels=self.labels[keep],
            caveats=self.caveats + dropped,
            groups=list(compress(self.groups, keep)),
        )

    def with_tags_among(self, vocabulary: Iterable[str]) -> "PhotoItems":
        """The items that have any of these tags, and with only those."""
        known = set(vocabulary)
        tags = [[tag for text in own for tag in text.split() if tag in known] for own in self.texts]
        common = replace(self, texts=[[" ".join(own)] for own in tags])
        return common.take(np.array(list(map(bool, tags))), f"images with none of {len(known):,} common tags")

    def pack(self) -> Arrays:
        rest = {name: value for name, value in vars(self).items() if name != "labels"}
        return {"labels": self.labels, "rest": np.frombuffer(json.dumps(rest).encode(), np.uint8)}

    @classmethod
    def unpack(cls, arrays: Arrays) -> "PhotoItems":
        return cls(labels=arrays["labels"], **json.loads(arrays["rest"].tobytes()))


def commonest(words: Iterable[Sequence[str]], count: int) -> list[str]:
    """By how many items have each. Ties go by the alphabet."""
    counts = Counter(word for own in words for word in set(own))
    return sorted(counts, key=lambda word: (-counts[word], word))[:count]


def folder_holding(top: Path, inner: str, what: str) -> Path:
    """The nearest folder, at most three below `top`, in which the path `inner` exists."""
    for depth in range(4):
        for folder in sorted(top.glob("*/" * depth)) if depth else [top]:
            if (folder / inner).exists():
                return folder
    raise InputError(f"{top} holds no {inner}. Unpack {what} there.")
