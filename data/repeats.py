"""Rows that are one item, such as the five rows that a photograph has for its five captions."""

from dataclasses import dataclass, replace

import numpy as np

from hashbench.core.digests import Arrays


@dataclass(frozen=True)
class Repeats:
    """Which item each row belongs to. A config states this with `rows` or with `captions: each`."""

    items: np.ndarray
    """The number of each row's item. It is the item's place, from 0, in the user's array of images."""
    views: tuple[int, ...]
    """The views that are the same in all the rows of an item. Such a view counts once for each item."""
    listed: int
    """How many items the user's array lists. Some of them may have no row."""

    def take(self, rows: np.ndarray) -> "Repeats":
        return replace(self, items=self.items[rows])

    def pack(self) -> Arrays:
        return {
            "items": self.items.astype(np.int64),
            "repeated_views": np.array(self.views, np.int64),
            "listed_items": np.array([self.listed], np.int64),
        }

    @classmethod
    def unpack(cls, arrays: Arrays) -> "Repeats":
        return cls(arrays["items"], tuple(arrays["repeated_views"].tolist()), int(arrays["listed_items"][0]))


def shared_within_items(labels: np.ndarray, items: np.ndarray) -> np.ndarray:
    """Give every row all the labels that any row of its item has."""
    of_items = np.zeros((items.max() + 1, labels.shape[1]), bool)
    rows, columns = np.nonzero(labels)
    of_items[items[rows], columns] = True
    return of_items[items]
