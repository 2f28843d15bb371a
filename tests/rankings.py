"""Small retrieval problems, and their scores worked out by trying every order of tied items."""

import itertools

import numpy as np


def of_order(hits, k):
    def average_precision(hits):
        return np.mean([sum(hits[: i + 1]) / (i + 1) for i, hit in enumerate(hits) if hit] or [0])

    top = sum(hits[:k])
    return top / k, top / max(sum(hits), 1), average_precision(hits), average_precision(hits[:k])


def over_all_orders(distances, relevant, k):
    groups = [
        [r for d, r in zip(distances, relevant, strict=True) if d == level]
        for level in sorted(set(distances))
    ]
    orders = itertools.product(*(set(itertools.permutations(group)) for group in groups))
    return np.mean([of_order(sum(order, ()), k) for order in orders], axis=0)


def names(k):
    return f"precision@{k}", f"recall@{k}", "map", f"map@{k}"


def problem(seed, items, bits=3, labels=4):
    rng = np.random.default_rng(seed)
    codes, flags = rng.random((items + 3, bits)) < 0.5, rng.random((items + 3, labels)) < 0.45
    distances = (codes[:3, None] != codes[3:]).sum(axis=2)
    return (codes[:3], codes[3:], flags[:3], flags[3:]), distances, flags[:3].astype(int) @ flags[3:].T


def first_ranks_over_all_orders(distances, relevant):
    """The rank of the first relevant item in every order of the ties. With none, it is the size plus one."""
    orders = itertools.permutations(range(len(distances)))
    sorted_orders = [order for order in orders if list(np.take(distances, order)) == sorted(distances)]
    return np.array([[*np.take(relevant, order), True].index(True) + 1 for order in sorted_orders])


def matching_protocol(similarities, image_of_caption):
    """R@1, R@10 and the median rank as the image-text matching papers have them, for images x captions.

    The first three are of image queries. No two similarities may be equal.
    """
    is_own = image_of_caption == np.arange(len(similarities))[:, None]
    scores = []
    for similarity, relevant in (similarities, is_own), (similarities.T, is_own.T):
        in_order = np.take_along_axis(relevant, np.argsort(-similarity, axis=1), axis=1)
        ranks = in_order.argmax(axis=1) + 1
        scores += [np.mean(ranks <= 1), np.mean(ranks <= 10), np.median(ranks)]
    return scores
