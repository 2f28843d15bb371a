"""KPM2H's precision@100 above chance, as a ratio to that of the best other method in each case.

Usage: python margins.py runs.csv. p is that of a two-sided paired t-test over seeds.
"""

import csv
import sys
from collections import defaultdict

import numpy as np
from scipy.stats import ttest_rel

cases: dict[tuple[str, str], dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
with open(sys.argv[1], newline="") as file:
    for row in csv.DictReader(file):
        if row["metric"] == "precision@100":
            cases[row["dataset"], row["query"]][row["method"]].append(float(row["value"]))

print("dataset,query,kpm2h,best_other,its_score,chance,ratio,p")
ratios = []
for (dataset, query), scores in cases.items():
    means = {method: float(np.mean(values)) for method, values in scores.items()}
    ours, chance = means.pop("KPM2H"), means.pop("Chance")
    best = max(means, key=means.__getitem__)
    ratios.append((ours - chance) / (means[best] - chance))
    p = ttest_rel(scores["KPM2H"], scores[best]).pvalue
    print(f"{dataset},{query},{ours:.3f},{best},{means[best]:.3f},{chance:.3f},{ratios[-1]:.3f},{p:.2g}")
print(f"mean,,,,,,{np.mean(ratios):.3f},")
