"""A bag of words, which needs no model."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache
from itertools import pairwise

import numpy as np
from pydantic import Field
from scipy.sparse import csr_array

from hashbench.core.options import Options

_STOP_WORDS = re.compile(
    r"an?|the|and|or|but|of|in|on|at|to|by|for|from|with|as|into|onto|is|are|was|were|be|been|being|has|have|"
    r"had|its?|this|that|these|those|there|s?he|they|his|her|their|some|while|who|which|s"
)
_SCRIPTS_WITHOUT_SPACES = (
    *("HIRAGANA", "KATAKANA", "HALFWIDTH KATAKANA", "THAI", "LAO", "KHMER", "MYANMAR"),
    *("TAI ", "NEW TAI", "JAVANESE", "BALINESE", "YI "),
)
"""The Unicode names of these scripts' letters begin with these words."""
_SPACED_WORD = "w[wm]*"
_UNSPACED_RUN = "(?:[iu]m*)+"
"""These two patterns match the letters that `_kind` gives, and not the text itself."""
_JOINERS = "\N{ZERO WIDTH NON-JOINER}\N{ZERO WIDTH JOINER}"
"""Persian and the Indic scripts have these inside words."""


class Bow(Options):
    """A bag of words turns texts into features without a model.

    Write it under `text`, as in `text: {bow: 1000}`.
    """

    bow: int = Field(ge=1, le=1_000_000)
    """This many of the commonest words each get a feature, which is 1 if the text has the word and 0
    otherwise. The words are counted in the training texts of each split, so the queries have no influence on
    the choice. English stop words such as "the" are left out of sentences."""


def words_of(texts: Sequence[str], are_tags: bool) -> list[str]:
    """Return the words of one item. Tags stay whole, and sentences lose punctuation and stop words."""
    text = " ".join(texts).casefold()
    if are_tags:
        return text.split()
    text = unicodedata.normalize("NFC", text)
    words = []
    # For example, "ab 猫だ" has the kinds "ww iu". A span of the kinds is the same span of the text.
    kinds = "".join(map(_kind, text))
    for match in re.finditer(f"{_SPACED_WORD}|{_UNSPACED_RUN}", kinds):
        run = text[match.start() : match.end()]
        if match[0].startswith("w"):
            words.append(run)
        else:
            words += _pieces(run, match[0])
    return [word for word in words if not _STOP_WORDS.fullmatch(word)]


@cache
def _kind(character: str) -> str:
    """Return a letter for the kind of a character, or a space if it belongs to no word.

    The kinds are m for a combining mark, i for an ideograph, u for another letter of a script that is written
    with no spaces, and w for any other letter or digit.
    """
    if unicodedata.category(character).startswith("M") or character in _JOINERS:
        return "m"
    if not (character.isalnum() or character == "_"):
        return " "
    name = unicodedata.name(character, "")
    if name.startswith(("CJK", "IDEOGRAPHIC")):
        return "i"
    return "u" if name.startswith(_SCRIPTS_WITHOUT_SPACES) else "w"


def _pieces(run: str, kinds: str) -> list[str]:
    """Return what stands for the words of a run of text that has no spaces.

    Those are every two neighbouring characters, and each ideograph, since one alone is often a word. A
    character keeps its marks.
    """
    matches = list(re.finditer(".m*", kinds))
    characters = [run[match.start() : match.end()] for match in matches]
    if len(characters) == 1:
        return characters
    ideographs = [character for character, match in zip(characters, matches, strict=True) if "i" in match[0]]
    return ideographs + [first + second for first, second in pairwise(characters)]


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
