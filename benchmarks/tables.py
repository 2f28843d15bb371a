"""Reading a text table of 500 columns, beside one plain call of pandas that checks nothing."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.common import agree, show, timed
from hashbench.data.files.formats.sources import Source
from hashbench.data.files.formats.variables import Variable
from hashbench.data.files.reading import Reader

COLUMNS = 500
DISTINCT_ROWS = 1000


def run(rows: int) -> None:
    values = np.random.default_rng(0).normal(size=(DISTINCT_ROWS, COLUMNS))
    lines = [",".join(f"{value:.5f}" for value in row) + "\n" for row in values]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        with path.open("w") as file:
            file.writelines(lines[row % DISTINCT_ROWS] for row in range(rows))
        ours, array = timed(lambda: Reader().read(Source(path), Variable()), repeats=2)
        theirs, frame = timed(lambda: pd.read_csv(path, header=None, dtype=np.float32), repeats=2)
    check = agree("a value", np.abs(array.values - frame.to_numpy()).max(), 1e-6)
    show("Reading a text table", ours, "pandas.read_csv", theirs, check)
