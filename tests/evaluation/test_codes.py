import itertools
from math import comb

import numpy as np
import pytest

from hashbench.core.errors import InputError
from hashbench.evaluation import Bits, Codesets
from hashbench.evaluation.codes import storage_bits


def test_zero_is_a_bit_and_nan_is_an_error():
    assert np.asarray(Bits([[0.0, -0.0, 1e-30, -1.0]])).tolist() == [[False, False, True, False]]
    for make in Bits, lambda values: Codesets(values, 1):
        with pytest.raises(InputError, match="NaN"):
            make([[np.nan, 1.0]])


def test_storage_numbers_every_codeset():
    for atoms, size in (4, 2), (5, 5), (7, 1):
        sets = sum(np.count_nonzero(signs) <= size for signs in itertools.product((-1, 0, 1), repeat=atoms))
        assert 2 ** (storage_bits(atoms, size) - 1) < sets <= 2 ** storage_bits(atoms, size)
        assert sets >= comb(atoms, size) * 2**size
