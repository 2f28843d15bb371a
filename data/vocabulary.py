"""A view that is a bag of words. Each split chooses its words from its own training rows."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array

from hashbench.core.digests import Arrays
from hashbench.data.sparse import compact


@dataclass(frozen=True)
class Words:
    """Every word of every example."""

    view: int
    """The view that has a column for each chosen word."""
    names: list[str]
    """The words, in alphabetical order."""
    flags: csr_array
    """This is 1 where an example has a word, as examples x `names`."""
    normalize: str = "none"
    """How the view's rows are rescaled."""

    def commonest(self, rows: np.ndarray, count: int) -> list[str]:
        """Return the `count` words that the most of these rows have. Ties are in alphabetical order.

        If the rows have fewer words, empty names fill the list, so that every split has as many columns.
        """
        counts = np.bincount(self.flags[rows].indices, minlength=len(self.names))
        places = np.argsort(-counts, kind="stable")[:count]
        return [self.names[place] if counts[place] else "" for place in places]

    def bag(self, vocabulary: Sequence[str]) -> csr_array:
        """Return a 0/1 matrix, examples x `vocabulary`."""
        place_of = {name: place for place, name in enumerate(self.names)}
        columns = [column for column, word in enumerate(vocabulary) if word in place_of]
        places = [place_of[vocabulary[column]] for column in columns]
        shape = len(self.names), len(vocabulary)
        choosing = csr_array((np.ones(len(columns), np.float32), (places, columns)), shape=shape)
        return compact(self.flags @ choosing)

    def take(self, rows: np.ndarray) -> "Words":
        return replace(self, flags=self.flags[rows])

    def pack(self) -> Arrays:
        header = json.dumps([self.view, self.names]).encode()
        return {
            "words": np.frombuffer(header, np.uint8),
            "words_indices": self.flags.indices.astype(np.int64),
            "words_indptr": self.flags.indptr.astype(np.int64),
        }

    @classmethod
    def unpack(cls, arrays: Arrays) -> "Words":
        view, names = json.loads(arrays["words"].tobytes())
        indices = arrays["words_indices"]
        starts = arrays["words_indptr"]
        ones = np.ones(len(indices), np.float32)
        return cls(view, names, csr_array((ones, indices, starts), shape=(len(starts) - 1, len(names))))
