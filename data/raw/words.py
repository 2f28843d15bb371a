"""A bag of words, which needs no model."""

import re
from collections.abc import Sequence

import numpy as np
from pydantic import Field
from scipy.sparse import csr_array

from hashbench.core.options import Options

_STOP_WORDS = re.compile(
    r"an?|the|and|or|but|of|in|on|at|to|by|for|from|with|as|into|onto|is|are|was|were|be|been|being|has|have|"
    r"had|its?|this|that|these|those|there|s?he|they|his|her|their|some|while|who|which|s"
)


class Bow(Options):
    bow: int = Field(ge=1, le=1_000_000)
    """How many of the commonest words get a 0/1 column."""


def words_of(texts: Sequence[str], are_tags: bool) -> list[str]:
    """Return the words of one item. Tags stay whole, and sentences lose punctuation and stop words."""
    text = " ".join(texts).casefold()
    if are_tags:
        return text.split()
    return [word for word in re.findall(r"\w+", text) if not _STOP_WORDS.fullmatch(word)]


def bag_of_words(words: Sequence[Sequence[str]], vocabulary: Sequence[str]) -> csr_array:
    """Return a 0/1 matrix, items x vocabulary. `words` holds the words of each item."""
    column_of = {word: column for column, word in enumerate(vocabulary)}
    columns: list[int] = []
    starts = [0]
    for item_words in words:
        columns += sorted({column_of[word] for word in item_words if word in column_of})
        starts.append(len(columns))
    ones = np.ones(len(columns), np.float32)
    return csr_array((ones, np.array(columns, int), np.array(starts)), shape=(len(words), len(vocabulary)))
