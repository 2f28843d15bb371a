"""The slower shallow methods at 64 bits beside PM2H, and cheaper steps beside their plain forms.

A fit starts from the raw views with none missing, and includes preprocessing. Memory is the peak that
`tracemalloc` sees, plus the data. The features' neighbours are cached, while KPM2H searches for its own.
"""

import gc
import sys
import tracemalloc
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.common import agree, generated, show, timed, trial
from hashbench.baselines import amsh, dlfh, gsph, stmh
from hashbench.data.view import View
from hashbench.experiment.methods.registry import METHODS
from hashbench.hashing.numerics.supervision import random_signs, unit_rows

BITS = 64
NAMES = "pm2h", "kpm2h", "plh", "lssh", "stmh", "fsh", "jimfh", "scm", "dlfh", "batch", "gsph", "amsh"


def run(rows: int) -> None:
    _cheaper_forms(rows // 10)
    trial(rows, 0).fit(METHODS["pm2h"](), 8, 0)  # Compiles, and finds the neighbours.
    reference = 0.0
    for name in NAMES:
        gc.collect()
        tracemalloc.start()
        seconds, _ = timed(lambda name=name: trial(rows, 0).fit(METHODS[name](), BITS, 0))
        peak = tracemalloc.get_traced_memory()[1] + generated(rows).views[0].nbytes
        tracemalloc.stop()
        reference = reference or seconds
        print(
            f"Fit, {name}: {seconds:.1f} s, {seconds / reference:.1f}x PM2H's, {peak / 1e9:.1f} GB",
            flush=True,
        )


def _cheaper_forms(rows: int) -> None:
    sys.path.append(str(Path(__file__).parent.parent / "tests"))
    import plain_forms

    rng = np.random.default_rng(0)
    G = unit_rows(generated(rows).labels.astype(float))
    B = random_signs(rng, rows, BITS)
    K = View(rng.standard_normal((rows, 1500), np.float32))
    A = B[:200].T @ B[:200]

    def compare(part: str, ours: Callable[..., Any], plain: Callable[..., Any], *arguments: Any) -> None:
        fast, found = timed(lambda: ours(*arguments), 2)  # The first call may compile.
        slow, expected = timed(lambda: plain(*arguments))
        check = agree("the result", np.linalg.norm(found - expected) / np.linalg.norm(expected), 0.01)
        show(f"{part}, {rows:,} rows", fast, "the plain form", slow, check)

    def settled(U: np.ndarray, VJ: np.ndarray, *rest: Any) -> np.ndarray:
        dlfh.update_bits(U := U.astype(np.float32), VJ.astype(np.float32), *rest)
        return U

    compare(
        "STMH's image factor",
        stmh.image_factor,
        plain_forms.image_factor,
        B,
        rng.random((rows, 1)),
        A,
        A + np.eye(BITS),
    )
    compare(
        "DLFH's bits",
        settled,
        lambda U, *rest: plain_forms.update_bits(U.copy(), *rest),
        B,
        B[:BITS],
        G @ G[:BITS].T > 0,
        8,
    )
    compare("GSPH's step", gsph.projected_step, plain_forms.projected_step, B, B[::-1].copy(), G, G)
    compare(
        "AMSH's hash function",
        lambda K, *rest: amsh.regression_with_margins(K, K.T @ K, *rest),
        plain_forms.regression_with_margins,
        K,
        B,
        0.01,
        15,
    )
