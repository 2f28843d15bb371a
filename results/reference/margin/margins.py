"""Our methods' margins over the best rival, from the stored scores. Writes margins.md beside this file.

In each case, the margin is (ours - chance) / (best rival - chance) - 1 in the mean score. p is that of a
two-sided paired t-test over the seeds, with no correction for the number of cases.
"""

import csv
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy.stats import ttest_rel

HERE = Path(__file__).parent
Scores = dict[str, list[float]]
"""Each method's values, in the order of the seeds."""
Cases = dict[tuple[str, str], Scores]
"""By data set and query."""


def read(*names: str) -> dict[tuple[str, str, str], Cases]:
    """The cases of each PDR, database and metric."""
    rows = []
    for name in names:
        with (HERE / name).open(encoding="utf-8", newline="") as file:
            rows += csv.DictReader(file)
    settings: dict[tuple[str, str, str], Cases] = defaultdict(lambda: defaultdict(lambda: defaultdict(list)))
    for row in sorted(rows, key=lambda row: int(row["seed"])):
        cases = settings[row["pdr"], row["database"], row["metric"]]
        cases[row["dataset"], row["query"]][row["method"]].append(float(row["value"]))
    return settings


def above_chance(scores: Scores, method: str) -> float:
    return float(np.mean(scores[method]) - np.mean(scores["Chance"]))


def margin(scores: Scores, method: str, other: str) -> float:
    return above_chance(scores, method) / above_chance(scores, other) - 1


def best_rival(scores: Scores, own: str) -> str:
    return max(sorted(scores.keys() - {own, "Chance"}), key=lambda name: above_chance(scores, name))


def comparison(cases: Cases, own: str = "KPM2H") -> Iterator[str]:
    yield f"| Data set | Query | {own} | Best rival | Its score | Chance | Margin | p |"
    yield "|---" * 8 + "|"
    margins = []
    for (dataset, query), scores in cases.items():
        rival = best_rival(scores, own)
        ours, theirs, chance = (np.mean(scores[name]) for name in (own, rival, "Chance"))
        margins.append(margin(scores, own, rival))
        p = ttest_rel(scores[own], scores[rival]).pvalue
        yield (
            f"| {dataset} | {query} | {ours:.3f} | {rival} | {theirs:.3f} | {chance:.3f} "
            f"| {margins[-1]:+.1%} | {p:.2g} |"
        )
    yield f"| **Mean** | | | | | | **{np.mean(margins):+.1%}** | |"


def ablation(cases: Cases) -> Iterator[str]:
    datasets = list(dict.fromkeys(dataset for dataset, _ in cases))
    yield f"| | {' | '.join(datasets)} | Mean |"
    yield "|---" * (len(datasets) + 2) + "|"
    for variant in next(iter(cases.values())):
        if variant not in ("KPM2H", "Chance"):
            changes = [
                np.mean([margin(scores, variant, "KPM2H") for (at, _), scores in cases.items() if at == name])
                for name in datasets
            ]
            yield f"| {variant} | {' | '.join(f'{x:+.1%}' for x in [*changes, np.mean(changes)])} |"


def page() -> Iterator[str]:
    yield "# Margins\n\nWritten by `margins.py`. [Results](../../../docs/results.md) has the method."
    for group, title in ("aside", "Sets held aside"), ("development", "Development sets"):
        for (pdr, database, metric), cases in read(f"{group}-rivals.csv", f"{group}.csv").items():
            yield f"\n## {title}: PDR {pdr}, {database}, {metric}\n"
            yield from comparison(cases)
        for (pdr, _, _), cases in read(f"{group}-ablation.csv").items():
            yield f"\n## {title}: ablation at PDR {pdr}\n"
            yield "The change in mAP above chance under `heldout`, from KPM2H at its defaults.\n"
            yield from ablation(cases)
    for (pdr, database, metric), cases in read("supervised.csv").items():
        yield f"\n## PLH: PDR {pdr}, {database}, {metric}\n"
        yield from comparison(cases, "PLH")


if __name__ == "__main__":
    (HERE / "margins.md").write_text("\n".join(page()) + "\n", "utf-8")
