"""Refusing a view in which a few columns drown all the others, as a price does among shares."""

import numpy as np

from hashbench.core.errors import InputError
from hashbench.data.preprocessing import column_variances
from hashbench.data.view import Matrix

_NEARLY_ALL = 0.9
_GAP = 16
"""The least ratio of the variances on either side of the few: four times the spread."""
_MOST_FEW = 10
_SAMPLE_ROWS = 20_000


def check_units(name: str, view: Matrix, present: np.ndarray) -> None:
    """Such columns may be what matters, or only be in other units. The user alone knows which."""
    rows = np.flatnonzero(present)
    variances = column_variances(view[rows[:: 1 + len(rows) // _SAMPLE_ROWS]]) if len(rows) else np.zeros(0)
    order = np.argsort(-variances)[: np.count_nonzero(variances)]
    for count in range(1, min(_MOST_FEW, len(order) // 2) + 1):
        share = variances[order[:count]].sum() / variances.sum()
        if share >= _NEARLY_ALL and variances[order[count - 1]] >= _GAP * variances[order[count]]:
            numbers = ", ".join(str(column + 1) for column in sorted(order[:count]))
            which = f"column {numbers} of {name} holds" if count == 1 else f"columns {numbers} of {name} hold"
            raise InputError(
                f"{which} {min(share, 0.999):.1%} of its variance, so methods would see little else. If the "
                "columns are in different units, set `scale: columns`. To keep them as they are, set "
                "`scale: true`."
            )
