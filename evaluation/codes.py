"""The kinds of code: binary codes, sets of signed indices, and the real vectors of the unhashed reference."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from math import comb
from typing import Any, Self

import numpy as np

from hashbench.core.errors import InputError
from hashbench.data.view import blocks, squared_row_norms

MAX_BITS = 16_384
MAX_CODESET_SIZE = 64


class Codes(ABC):
    """One code for each item. They index and iterate as the rows of an array do.

    `codes[3]` is one code, as an array. `codes[2:5]` and `codes[mask]` are codes of the same kind.
    """

    bits: int
    stored: np.ndarray
    """The compact form, with one row for each item."""

    @abstractmethod
    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray: ...

    @abstractmethod
    def describe(self) -> str:
        """Return the kind and the length in words. Codes can be compared if their descriptions are equal."""

    @abstractmethod
    def real_values(self) -> np.ndarray:
        """Return the values that are added up when several modalities are hashed together."""

    @abstractmethod
    def from_real_values(self, values: np.ndarray) -> Codes:
        """Return codes of this kind for a sum of `real_values`."""

    @abstractmethod
    def distances_to(self, code: np.ndarray) -> np.ndarray:
        """Return the distance of each code to one code of the same kind, which is in the compact form."""

    @property
    def have_collapsed(self) -> bool:
        """Whether there are several codes, and all of them are equal."""
        return len(self) > 1 and bool((self.stored == self.stored[0]).all())

    def __len__(self) -> int:
        return len(self.stored)

    def __getitem__(self, rows: Any) -> Any:
        if isinstance(rows, int | np.integer):
            return np.asarray(self[[rows]])[0]
        if isinstance(rows, tuple):
            return np.asarray(self)[rows]
        return self.with_stored(self.stored[rows])

    def __iter__(self) -> Iterator[np.ndarray]:
        return iter(np.asarray(self))

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {len(self)} codes, {self.describe()}>"

    def with_stored(self, stored: np.ndarray) -> Self:
        """Return other codes of this kind and length, given their compact form."""
        other = object.__new__(type(self))
        vars(other).update(vars(self), stored=np.ascontiguousarray(stored), _coefficients=None)
        return other


class Bits(Codes):
    """This class holds one binary code for each item.

    Most methods give codes of this kind. The distance between two codes is the Hamming distance, which is the
    number of bits in which they differ.

    `Bits(values)` takes a matrix with one row for each item and one column for each bit. A value above 0
    gives a 1, and any other value gives a 0. Booleans, 0/1, -1/+1 and real values are therefore all accepted.

    The codes can be indexed and iterated like the rows of an array. `codes[3]` is one code as an array, while
    `codes[2:5]` and `codes[mask]` are `Bits` again. `np.asarray(codes)` gives a matrix of booleans, and
    `codes.packed()` gives the bytes that faiss takes.
    """

    def __init__(self, values: Any):
        values = np.asarray(values)
        if values.ndim != 2 or values.dtype.kind not in "biuf" or not 1 <= values.shape[1] <= MAX_BITS:
            raise InputError(
                "codes must be a matrix of numbers or booleans, with one row for each item and 1 to "
                f"{MAX_BITS:,} columns, but have shape {values.shape} and type {values.dtype}. To give a "
                "single code, use a matrix of one row, such as codes[:1]."
            )
        if not np.isfinite(values).all():
            raise InputError("codes hold NaN or infinite values. Check the method for a division by zero.")
        self.bits = values.shape[1]
        self.stored = np.ascontiguousarray(np.packbits(values > 0, axis=1))

    def packed(self) -> np.ndarray:
        """Return the codes as bytes, with eight bits in each byte.

        The result is a `uint8` array with one row for each item, as the binary indexes of faiss take it. For
        example, 32-bit codes give four columns, which suit `faiss.IndexBinaryFlat(32)`. If the code length is
        not a multiple of 8, zeros fill the last byte.
        """
        return self.stored.copy()

    @property
    def shape(self) -> tuple[int, int]:
        return len(self), self.bits

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.asarray(np.unpackbits(self.stored, axis=1, count=self.bits).view(bool), dtype)

    def describe(self) -> str:
        return f"{self.bits} bits"

    def informative_bits(self) -> int:
        """Return the number of bits that are not the same for all the items."""
        differs_from_first = self.stored ^ self.stored[0]
        differs_anywhere = np.bitwise_or.reduce(differs_from_first)
        return int(np.bitwise_count(differs_anywhere).sum())

    def real_values(self) -> np.ndarray:
        return np.where(self, np.float32(1), np.float32(-1))

    def from_real_values(self, values: np.ndarray) -> Bits:
        return Bits(values)

    def distances_to(self, code: np.ndarray) -> np.ndarray:
        return np.asarray(np.bitwise_count(self.stored ^ code).sum(axis=1, dtype=np.int64))


def storage_bits(atoms: int, size: int) -> int:
    """Return how many bits it takes to number every signed set of at most `size` out of `atoms` indices."""
    possible_sets = sum(comb(atoms, members) * 2**members for members in range(size + 1))
    return (possible_sets - 1).bit_length()


class Codesets(Codes):
    """This class holds codes that are sets, called codesets, with one for each item.

    SM2H gives codes of this kind. It describes an item as a weighted sum of a few learned vectors, which are
    called atoms. The item's codeset records which atoms have the largest weights, and the sign of each of
    those weights.

    Codesets are ranked by the sensitive Jaccard distance. The Jaccard index of two sets is the size of their
    intersection divided by the size of their union, or 0 if both are empty. One index is computed for the
    positive atoms and one for the negative atoms, and the distance is 1 minus the mean of the two.

    `Codesets(coefficients, size)` takes a matrix of weights, with one row for each item and one column for
    each atom. Each codeset keeps the `size` weights that are largest in absolute value, apart from any that
    are zero.

    The codes can be indexed and iterated like the rows of an array. `codes[3]` is one code as an array, while
    `codes[2:5]` and `codes[mask]` are `Codesets` again. `np.asarray(codes)` gives a matrix with -1, 0 or +1
    for each atom.
    """

    def __init__(self, coefficients: Any, size: int):
        A = np.asarray(coefficients)
        if A.ndim != 2 or A.dtype.kind not in "biuf" or not 1 <= size <= min(A.shape[1], MAX_CODESET_SIZE):
            raise InputError(
                "codesets need a real matrix of coefficients, and a `size` from 1 to the matrix's number of "
                f"columns (at most {MAX_CODESET_SIZE}). The given matrix has shape {A.shape}, and `size` is "
                f"{size}."
            )
        if not np.isfinite(A).all():
            raise InputError(
                "coefficients hold NaN or infinite values. Check the method for a division by zero."
            )
        self.atoms: int = A.shape[1]
        self.size = size
        self.bits = storage_bits(self.atoms, size)
        self.stored = np.zeros(A.shape, np.int8)
        self._coefficients: np.ndarray | None = A
        for rows in blocks(len(A)):
            block = A[rows].astype(np.float64)
            largest = np.argsort(-np.abs(block), axis=1, kind="stable")[:, :size]
            signs = np.sign(np.take_along_axis(block, largest, axis=1))
            np.put_along_axis(self.stored[rows], largest, signs, axis=1)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self), self.atoms

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self.stored, dtype)

    def describe(self) -> str:
        return f"sets of {self.size} of {self.atoms} indices"

    def real_values(self) -> np.ndarray:
        return self.stored if self._coefficients is None else self._coefficients

    def from_real_values(self, values: np.ndarray) -> Codesets:
        return Codesets(values, self.size)

    def distances_to(self, code: np.ndarray) -> np.ndarray:
        similarities = np.zeros(len(self))
        for sign in 1, -1:
            members = self.stored == sign
            shared = members[:, code == sign].sum(axis=1)
            union = members.sum(axis=1) + np.count_nonzero(code == sign) - shared
            similarities += shared / np.maximum(union, 1) / 2
        return (1 - similarities).round(12)  # Equal fractions must give equal distances.


class UnitVectors(Codes):
    """Real vectors of length 1, ranked by cosine similarity. They take the place of codes in `unhashed`.

    Args:
        values: A matrix with one row for each item. A row of zeros stays zero, and ties with every item.
    """

    bits = 0

    def __init__(self, values: Any):
        values = np.asarray(values, np.float32)
        lengths = np.sqrt(squared_row_norms(values))[:, None]
        self.stored = np.ascontiguousarray(values / np.where(lengths > 0, lengths, 1), np.float32)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.stored.shape

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self.stored, dtype)

    def describe(self) -> str:
        return f"vectors of {self.shape[1]} real numbers"

    def real_values(self) -> np.ndarray:
        return self.stored

    def from_real_values(self, values: np.ndarray) -> UnitVectors:
        return UnitVectors(values)

    def distances_to(self, code: np.ndarray) -> np.ndarray:
        cosines = np.einsum("ij,j->i", self.stored, code, dtype=np.float64)
        return np.asarray(np.maximum(1 - cosines, 0))


def as_codes(values: Any) -> Codes:
    return values if isinstance(values, Codes) else Bits(values)


def placed(parts: Sequence[tuple[Any, Codes]], size: int) -> Codes:
    """Combine parts into `size` codes. Each part is a pair of row numbers and the codes of those rows.

    A row that is in no part gets an empty code.
    """
    first = parts[0][1]
    stored = np.zeros((size, first.stored.shape[1]), first.stored.dtype)
    for rows, codes in parts:
        if codes.describe() != first.describe():
            raise InputError(
                f"codes of {first.describe()} and of {codes.describe()} cannot be mixed. Make the method "
                "give the same kind and length of code for every item."
            )
        stored[rows] = codes.stored
    return first.with_stored(stored)


def kind_of(codes: Codes) -> dict[str, int]:
    """Return the kind and the length of the codes, in the form that `from_stored` takes."""
    if isinstance(codes, Codesets):
        return {"codeset": codes.size}
    if isinstance(codes, UnitVectors):
        return {"real_numbers": codes.shape[1]}
    return {"bits": codes.bits}


def from_stored(stored: np.ndarray, kind: dict[str, int]) -> Codes:
    """Rebuild codes from their compact form and from what `kind_of` returned for them."""
    if "codeset" in kind:
        return Codesets(stored[:0], kind["codeset"]).with_stored(stored)
    if "real_numbers" in kind:
        return UnitVectors(stored[:0]).with_stored(stored)
    return Bits(np.zeros((0, kind["bits"]))).with_stored(stored)
