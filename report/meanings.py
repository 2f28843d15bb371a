"""The sentences that say what a score measures."""

from collections import defaultdict
from collections.abc import Sequence

from hashbench.evaluation.curves import CURVES
from hashbench.evaluation.metrics import Metric
from hashbench.experiment.protocol.tasks import UNIFIED
from hashbench.report.points import Point, datasets_of, grouped
from hashbench.report.words import joined, modality_names, renamed

_METRICS = {
    "map": "Mean average precision (mAP) scores the whole ranking, and is 1 if all the relevant items are "
    "ranked first.",
    "map@K": "mAP@{K} is the mean average precision of the top {K} results, normalised by the number of "
    "relevant items among them.",
    "precision@K": "Precision@{K} is the fraction of the top {K} results that are relevant.",
    "recall@K": "Recall@{K} is the fraction of the relevant items that are among the top {K} results.",
    "ndcg@K": "NDCG@{K} is the normalised discounted cumulative gain of the top {K} results, in which an "
    "item's gain grows with the number of labels that it shares with the query.",
    "precision@rK": "Precision@r{K} is the fraction of the items within Hamming distance {K} that are "
    "relevant.",
    "recall@rK": "Recall@r{K} is the fraction of the relevant items that lie within Hamming distance {K}.",
    "percentage@K": "Percentage@{K} is the fraction of the queries whose paired item is ranked within the "
    "first fraction {K} of the database.",
    "hit@K": "R@{K} is the fraction of the queries that have a relevant item among their top {K} results.",
    "median_rank": "The median rank is the median position of a query's first relevant item, so lower is "
    "better.",
}


def meaning(points: Sequence[Point]) -> list[str]:
    """Explain the arrows, what is relevant, and each metric. Every point must belong to a task."""
    return [*_arrows(points), _relevance(points), *_metrics(points)]


def _arrows(points: Sequence[Point]) -> list[str]:
    """Explain the first direction of each kind, such as I→T and I→all."""
    names = modality_names(points)
    if not names:
        return ["An arrow leads from the modality of the queries to that of the items which they search."]
    sentences: dict[bool, str] = {}
    for point in points:
        if renamed("query", point):
            continue
        direction = point.task.direction(names)
        query, _, target = direction.partition("→")
        is_unified = point.at["database"] == UNIFIED
        searched = "codes that stand for all modalities" if is_unified else f"items hashed from {target}"
        sentences.setdefault(is_unified, f"In {direction}, queries hashed from {query} search {searched}.")
    return list(sentences.values())


def _relevance(points: Sequence[Point]) -> str:
    datasets = datasets_of(points)
    by_pairs = [data.title for data in datasets if data.relevance == "pairs"]
    if len(by_pairs) == len(datasets):
        return "An item is relevant to a query only if the two are a pair."
    by_labels = "An item is relevant to a query if the two share a label"
    if by_pairs:
        return f"{by_labels}, but on {joined(by_pairs)} only if they are a pair."
    return f"{by_labels}."


def _metrics(points: Sequence[Point]) -> list[str]:
    """A metric with several cuts, such as R@1 and R@10, is explained once, with the letter K."""
    cuts = defaultdict(list)
    for (name,) in grouped(points, ["metric"]):
        if name in CURVES:
            continue
        family, at_sign, cut = name.partition("@")
        if Metric.parse(name).by_radius:
            cuts[f"{family}@rK"].append(cut.removeprefix("r"))
        else:
            cuts[f"{family}@K" if at_sign else family].append(cut)
    sentences = []
    for form, own_cuts in cuts.items():
        if form in _METRICS:
            sentences.append(_METRICS[form].format(K=own_cuts[0] if _is_one_plain_cut(own_cuts) else "K"))
    return sentences


def _is_one_plain_cut(cuts: list[str]) -> bool:
    """A cut of 1 would give "the top 1 results"."""
    return len(cuts) == 1 and cuts != ["1"]
