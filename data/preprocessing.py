"""What is done to a view's raw features before a method sees them."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from scipy.sparse import diags_array, issparse

from hashbench.core.saveable import saveable
from hashbench.data.sparse import compact, stored_values
from hashbench.data.view import Matrix, View, blocks, squared_row_norms

Normalisation = Literal["none", "l1", "l2", "sqrt"]
Scaling = bool | Literal["columns"]


@dataclass(frozen=True)
class Preprocessing:
    """The steps that are asked for, in the order in which they are taken."""

    normalize: Normalisation = "none"
    """How each row is rescaled. A data set's own `normalize` option comes before this."""
    centre: bool = True
    """Subtract the training mean."""
    drop_constant: bool = False
    """Leave out the columns that centring makes all zero."""
    scale: bool = True
    """Multiply each view by one number, so that its mean squared row norm is 1."""
    scale_columns: bool = False
    """Before all of those, divide each column by its standard deviation."""

    @classmethod
    def asked(cls, centre: bool, scale: Scaling) -> Preprocessing:
        """Return the steps that a data set's options `centre` and `scale` ask for."""
        return cls(scale_columns=scale == "columns", centre=centre, scale=bool(scale))


def normalise_rows(matrix: Matrix, kind: str) -> Matrix:
    """Rescale each row to an `l1` or `l2` norm of 1. `sqrt` takes the signed square roots of `l1` rows."""
    if kind == "none":
        return matrix
    norms = np.sqrt(squared_row_norms(matrix)) if kind == "l2" else abs(matrix).sum(axis=1, dtype=np.float64)
    factors = _reciprocals(norms)
    matrix = compact(diags_array(factors) @ matrix) if issparse(matrix) else factors[:, None] * matrix
    if kind == "sqrt":
        values = stored_values(matrix)
        np.copysign(np.sqrt(np.abs(values)), values, out=values)
    return matrix


@saveable("preprocessor")
@dataclass(frozen=True)
class Preprocessor:
    """The steps of a `Preprocessing`, fitted to one view's training rows. Calling it applies the steps."""

    blanked: np.ndarray
    """Whether each column is set to 0 first. This keeps a constant column from adding to a row's length."""
    normalize: str
    mean: np.ndarray
    constant: np.ndarray
    """Whether each column holds nothing but its mean."""
    drop_constant: bool
    factor: float
    sparse: bool
    """Whether the training rows were held as a sparse matrix. New items must be held alike."""

    @classmethod
    def fit(cls, matrix: Matrix, steps: Preprocessing) -> Preprocessor:
        size, width = matrix.shape
        if steps.scale_columns:
            weights = _reciprocals(np.sqrt(column_variances(matrix)))
            rest = cls.fit(_weighted(matrix, weights), replace(steps, scale_columns=False))
            return ColumnPreprocessor(**vars(rest), weights=weights)
        blanked = np.zeros(width, bool)
        if steps.normalize != "none" and steps.drop_constant and steps.centre:
            blanked = _squared_deviations(matrix, _mean(matrix)) == 0
        matrix = normalise_rows(_with_zeros(matrix, blanked), steps.normalize)
        mean = _mean(matrix) if steps.centre else np.zeros(width)
        spread = _squared_deviations(matrix, mean)
        varies = bool(spread.any())
        factor = 1.0
        if steps.scale and varies:
            factor = float((spread.sum() / size) ** -0.5)
        return cls(
            blanked=blanked,
            normalize=steps.normalize,
            mean=mean,
            constant=spread == 0,
            drop_constant=steps.drop_constant and varies,
            factor=factor,
            sparse=issparse(matrix),
        )

    @classmethod
    def centring(cls, mean: np.ndarray, sparse: bool) -> Preprocessor:
        """Return a preprocessor that only subtracts this mean."""
        no_columns = np.zeros(len(mean), bool)
        return cls(
            blanked=no_columns,
            normalize="none",
            mean=mean,
            constant=no_columns,
            drop_constant=False,
            factor=1.0,
            sparse=sparse,
        )

    def __call__(self, matrix: Matrix, overwrite: bool = False) -> View:
        """Return the preprocessed rows. With `overwrite`, the result may reuse the matrix's memory."""
        matrix = normalise_rows(_with_zeros(matrix, self.blanked), self.normalize)
        if self.normalize != "none":
            overwrite = True  # Normalising has made a copy.
        mean = self.mean
        if self.drop_constant and self.constant.any():
            kept = np.flatnonzero(~self.constant)
            matrix = matrix[:, kept] if self.sparse else matrix.take(kept, axis=1)
            mean = mean[kept]
        elif self.sparse and mean[self.constant].any():
            # A sparse view subtracts its mean only after each product. The rounding error of a large
            # constant column would then swamp the other columns, so constant columns are zeroed now.
            matrix = _with_zeros(matrix, self.constant)
            mean = mean * ~self.constant
        if self.sparse:
            return View(matrix * np.float32(self.factor), (mean * self.factor).astype(np.float32))
        centred = np.subtract(matrix, mean.astype(np.float32), out=matrix if overwrite else None)
        centred *= np.float32(self.factor)
        return View(centred)


@saveable("column preprocessor")
@dataclass(frozen=True)
class ColumnPreprocessor(Preprocessor):
    """A preprocessor that first multiplies each column by its weight."""

    weights: np.ndarray

    def __call__(self, matrix: Matrix, overwrite: bool = False) -> View:
        return super().__call__(_weighted(matrix, self.weights), overwrite=True)


def column_variances(matrix: Matrix) -> np.ndarray:
    return _squared_deviations(matrix, _mean(matrix)) / matrix.shape[0]


def _reciprocals(values: np.ndarray) -> np.ndarray:
    """Return 1 / value in single precision, and 1 where the value is 0."""
    return (1 / np.where(values > 0, values, 1)).astype(np.float32)


def _weighted(matrix: Matrix, weights: np.ndarray) -> Matrix:
    return compact(matrix * weights) if issparse(matrix) else matrix * weights


def _mean(matrix: Matrix) -> np.ndarray:
    total = matrix.astype(np.float64).sum(axis=0) if issparse(matrix) else matrix.sum(0, np.float64)
    return total / matrix.shape[0]


def _with_zeros(matrix: Matrix, columns: np.ndarray) -> Matrix:
    """Return the matrix with zeros in the marked columns. The input is not altered."""
    return _weighted(matrix, ~columns) if columns.any() else matrix


def _squared_deviations(matrix: Matrix, mean: np.ndarray) -> np.ndarray:
    """Return each column's sum of (x - mean)^2. Subtracting first keeps it exact beside a large mean."""
    size, width = matrix.shape
    if issparse(matrix):
        of_stored_values = np.bincount(matrix.indices, (matrix.data - mean[matrix.indices]) ** 2, width)
        zero_counts = size - np.bincount(matrix.indices, minlength=width)
        return of_stored_values + zero_counts * mean**2
    total = np.zeros(width)
    for rows in blocks(size, 256):
        deviations = matrix[rows] - mean
        total += np.einsum("ij,ij->j", deviations, deviations)
    return total


def standardised(matrix: Matrix) -> View:
    """Return the matrix centred, and scaled to a mean squared row norm of 1."""
    return Preprocessor.fit(matrix, Preprocessing())(matrix)
