"""What each database scores when there is nothing to find: Wiki, with Gaussian noise for every image.

It needs wiki/ under HASHBENCH_DATA. The scores are mAP of text queries at 32 bits, over three seeds.
"""

from dataclasses import replace

import numpy as np

from hashbench.core.errors import InputError
from hashbench.data.dataset import Dataset
from hashbench.data.loaders.wiki import Wiki
from hashbench.data.modalities import Modalities
from hashbench.experiment.methods.registry import METHODS
from hashbench.experiment.protocol.scoring import score_hasher
from hashbench.experiment.protocol.tasks import CROSS, HELDOUT, UNIFIED, Task
from hashbench.experiment.protocol.trial import Setting

DATABASES = HELDOUT, CROSS, UNIFIED


def run(rows: int) -> None:
    try:
        real = Wiki().load()
    except InputError as error:
        print(f"The noise test is left out: {error}")
        return
    images, texts = real.views
    noisy = replace(real, views=(np.random.default_rng(0).standard_normal(images.shape, np.float32), texts))
    print("| |", " | ".join(f"`{database.spelled()}` | Noise" for database in DATABASES), "|")
    for name in "pm2h", "cca-itq", "kpm2h", "batch", "amsh":
        scores = np.array([_scores(name, dataset) for dataset in (real, noisy)])
        _show(name.upper(), scores[:, 0])
    _show("Chance", scores[:, 1])


def _scores(name: str, dataset: Dataset) -> np.ndarray:
    """The method's mAP under each database, and then chance's."""
    found = []
    for seed in range(3):
        trial = Setting(0.2, seed, 0).trial(dataset)
        tasks = [Task(Modalities((1,)), database, 2) for database in DATABASES]
        results = score_hasher(trial, trial.fit(METHODS[name](), 32, seed), tasks, ["map"]).values()
        found.append([(scores.values["map"], scores.chance["map"]) for scores in results])
    return np.mean(found, axis=0).T


def _show(name: str, real_and_noisy: np.ndarray) -> None:
    print(f"| {name} |", " | ".join(f"{score:.3f}" for score in real_and_noisy.T.ravel()), "|", flush=True)
