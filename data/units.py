"""Refusing a view in which a few columns hold nearly all the variance, as a price does among fractions."""

from collections.abc import Sequence

import numpy as np

from hashbench.core.errors import InputError
from hashbench.data.preprocessing import column_variances
from hashbench.data.view import Matrix, sample_rows

_MAX_DOMINANT_COLUMNS = 10
_MIN_DOMINANT_SHARE = 0.9
"""The dominant columns together hold at least this share of the variance."""
_MIN_VARIANCE_RATIO = 16
"""Each dominant column has at least this many times the variance of any other column."""
_SAMPLE_ROWS = 20_000


def check_units(name: str, view: Matrix, present: np.ndarray, headings: Sequence[str] = ()) -> None:
    """Refuse a view that has dominant columns.

    Such columns may really matter most, or may only be in other units. Only the user knows which is true.
    """
    rows = np.flatnonzero(present)
    if not len(rows):
        return
    variances = column_variances(view[sample_rows(rows, _SAMPLE_ROWS)])
    largest_first = np.argsort(-variances)[: np.count_nonzero(variances)]
    max_count = min(_MAX_DOMINANT_COLUMNS, len(largest_first) // 2)
    for count in range(1, max_count + 1):
        dominant = largest_first[:count]
        share = variances[dominant].sum() / variances.sum()
        stands_out = variances[dominant[-1]] >= _MIN_VARIANCE_RATIO * variances[largest_first[count]]
        if share >= _MIN_DOMINANT_SHARE and stands_out:
            names = ", ".join(headings[place] if headings else str(place + 1) for place in sorted(dominant))
            which = f"column {names} of {name} holds" if count == 1 else f"columns {names} of {name} hold"
            raise InputError(
                f"{which} {min(share, 0.999):.1%} of the variance, so the methods would all but ignore the "
                "other columns. If the columns are in different units, set `scale: columns`. To keep the "
                "columns' relative sizes, set `scale: true`. In a config, write `scale` beside `loader`."
            )
