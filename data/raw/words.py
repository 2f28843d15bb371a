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
    """Tags are taken whole. Sentences lose their punctuation and English stop words."""
    text = " ".join(texts).casefold()
    return (
        text.split()
        if are_tags
        else [word for word in re.findall(r"\w+", text) if not _STOP_WORDS.fullmatch(word)]
    )


def bag_of_words(words: Sequence[Sequence[str]], vocabulary: Sequence[str]) -> csr_array:
    column = {word: place for place, word in enumerate(vocabulary)}
    rows = [sorted({column[word] for word in own if word in column}) for own in words]
    starts, columns = np.cumsum([0, *map(len, rows)]), np.array([place for row in rows for place in row], int)
    return csr_array((np.ones(len(columns), np.float32), columns, starts), (len(rows), len(vocabulary)))
