"""Our methods' margins over the best rival, from the stored scores. Writes margins.md beside this file.

In each case, the margin is (ours - chance) / (best rival - chance) - 1 in the mean score.
"""

from collections.abc import Iterable, Iterator
from pathlib import Path

import pandas as pd

HERE = Path(__file__).parent
SETTING, CASE = ["metric", "pdr", "bits"], ["dataset", "query"]


def read(*names: str) -> pd.DataFrame:
    """A line for each setting, case and seed, and a column for each method."""
    lines = pd.concat(pd.read_csv(HERE / f"{name}.csv", dtype={"query": str}) for name in names)
    return lines.pivot_table("value", [*SETTING, *CASE, "seed"], "method")


def above_chance(scores: pd.DataFrame) -> pd.DataFrame:
    means = scores.groupby([*SETTING, *CASE]).mean()
    return means.drop(columns="Chance").sub(means["Chance"], axis=0)


def margins(scores: pd.DataFrame, own: str) -> pd.Series:
    lifts = above_chance(scores)
    return lifts[own] / lifts.drop(columns=own).max(axis=1) - 1


def table(title: str, headings: Iterable[str], lines: Iterable[Iterable[object]]) -> Iterator[str]:
    yield f"\n## {title}\n"
    for cells in (headings := list(headings)), ["---"] * len(headings), *lines:
        yield f"| {' | '.join(map(str, cells))} |"


def by_set(title: str, values: pd.DataFrame, form: str = "+.1%") -> Iterator[str]:
    """`values` has a column for each data set."""
    values = values.assign(Mean=values.mean(axis=1))
    lines = ([name, *(format(value, form) for value in row)] for name, row in values.iterrows())
    return table(title, ["", *values.columns], lines)


def by_setting(title: str, scores: pd.DataFrame, own: str) -> Iterator[str]:
    found = margins(scores, own).rename("margin").reset_index()
    kinds = found["query"].map(lambda query: "joint queries" if "+" in query else "both directions")
    names = [
        f"{m}, PDR {p:g}, {b} bits, {kind}"
        for (m, p, b), kind in zip(found[SETTING].values, kinds, strict=True)
    ]
    return by_set(title, found.assign(name=names).pivot_table("margin", "name", "dataset"))


def by_case(scores: pd.DataFrame, own: str) -> Iterator[str]:
    """The headline setting, with each case's best rival."""
    lines = []
    for case, seeds in scores.loc["map", 0.5, 32].groupby(CASE):
        means = seeds.mean()
        rival = means.drop([own, "Chance"]).idxmax()
        ours, theirs, chance = means[[own, rival, "Chance"]]
        margin = (ours - chance) / (theirs - chance) - 1
        lines.append([*case, f"{ours:.3f}", rival, f"{theirs:.3f}", f"{chance:.3f}", f"{margin:+.1%}"])
    headings = "Data set", "Query", own, "Best rival", "Its score", "Chance", "Margin"
    return table(f"{own}: mAP at PDR 0.5 and 32 bits", headings, lines)


def ablation(own: str) -> Iterator[str]:
    lifts = above_chance(read("ablation"))
    changes = lifts.filter(like=f"{own} with").div(lifts[own], axis=0) - 1
    return by_set(f"{own}: the change in mAP above chance", changes.groupby("dataset").mean().T)


def page() -> Iterator[str]:
    yield "# Margins\n\nWritten by `margins.py`. [Results](../../../docs/results.md) has the method."
    for own, names in ("KPM2H", ["unsupervised"]), ("PLH", ["supervised", "few-pairs"]):
        yield from by_setting(f"{own}'s margin", read(*names), own)
        yield from by_case(read(*names), own)
        yield from ablation(own)
    first_seed = read("supervised", "networks")[[*read("networks").columns, "PLH"]].dropna()
    yield from by_setting("PLH's margin over the best network, on one seed", first_seed, "PLH")
    yield from by_set("mAP on classes that never trained", read("unseen").groupby("dataset").mean().T, ".3f")


if __name__ == "__main__":
    (HERE / "margins.md").write_text("\n".join(page()) + "\n", "utf-8")
