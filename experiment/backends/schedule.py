"""Grouping runs that share work, and spreading the groups evenly by their methods' own estimates."""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Sequence

from hashbench.experiment.planning.recipes import Recipe

Bundle = list[Recipe]
"""Runs that share work. One worker does them in turn."""

_START_SECONDS, _NEIGHBOUR_PAIRS_A_SECOND = 10, 7e7


def bundles(recipes: Iterable[Recipe]) -> list[Bundle]:
    """The largest data set and the longest bundles come first."""
    groups = defaultdict(list)
    for recipe in recipes:
        groups[recipe.group].append(recipe)

    def order(bundle: Bundle) -> tuple[object, ...]:
        summary = bundle[0].data.summary
        return -summary.rows, summary.digest, -seconds(bundle), bundle[0].key

    return sorted((sorted(group, key=_sharing_order) for group in groups.values()), key=order)


def _sharing_order(recipe: Recipe) -> tuple[object, ...]:
    """Brings together the runs that can reuse the most."""
    filling = str([recipe.parameters.get(name) for name in ("fill", "fill_neighbours")])
    return filling, recipe.reference, str(sorted(recipe.parameters.items())), recipe.bits, recipe.key


def seconds(recipes: Sequence[Recipe]) -> float:
    """It depends on the plan alone, and is rounded, so that every shard computes the same."""
    searches = {recipe.search.key: recipe.search_seconds for recipe in recipes if recipe.search}
    return round(sum(recipe.cost.seconds for recipe in recipes) + sum(searches.values()), 3)


def duration(recipes: Sequence[Recipe], workers: int) -> str:
    """Of them all, in words, if no neighbours are cached."""
    data = {
        recipe.data.summary.digest: recipe.data.summary
        for recipe in recipes
        if recipe.needs_neighbours and recipe.neighbour_lists == "data set"
    }
    searches = [
        summary.rows**2 / _NEIGHBOUR_PAIRS_A_SECOND for summary in data.values() for _ in summary.features
    ]
    phases = searches, list(map(seconds, bundles(recipes)))
    total = _START_SECONDS + sum(max(sum(phase) / workers, max(phase, default=0)) for phase in phases)
    if total < 90:
        return f"{round(total, -1):.0f} seconds"
    return f"{total / 60:.0f} minutes" if total < 5400 else f"{total / 3600:.0f} hours"


def share_out(all_bundles: Sequence[Bundle], count: int) -> list[list[Recipe]]:
    """At most `count` shares of similar time: the longest bundle joins the lightest share, and so on."""
    half_a_share = sum(map(seconds, all_bundles)) / count / 2
    pieces = [piece for bundle in all_bundles for piece in _pieces(bundle, max(half_a_share, _START_SECONDS))]
    shares: list[list[Recipe]] = [[] for _ in range(min(count, len(pieces)))]
    loads = [(0.0, place) for place in range(len(shares))]
    for bundle in sorted(pieces, key=seconds, reverse=True):
        load, lightest = loads[0]
        shares[lightest] += bundle
        heapq.heapreplace(loads, (load + seconds(bundle), lightest))
    return shares


def _pieces(bundle: Bundle, longest: float) -> list[Bundle]:
    """A long bundle gives up its shared work, but not a tuning search, to be spread."""
    pieces = defaultdict(list)
    for recipe in bundle:
        pieces[(recipe.search or recipe).key].append(recipe)
    return list(pieces.values()) if seconds(bundle) > longest else [bundle]
