"""Reads the scores of other implementations. README.md in this folder gives their sources."""

from pathlib import Path

from helpers import rows

FOLDER = Path(__file__).parent


def wiki_scores(method, bits):
    """Return, for each database that has figures, the mAP of image and of text queries on Wiki at PDR 0."""
    scores = {}
    for row in rows(FOLDER / "wiki_peers.csv", method=method, bits=bits):
        pair = scores.setdefault(row["database"], [None, None])
        pair[int(row["query"]) - 1] = float(row["map"])
    for row in rows(FOLDER / "wiki_later_peers.csv", method=method, bits=bits, pdr=0):
        scores[row["database"]] = [float(row["map_image_query"]), float(row["map_text_query"])]
    assert scores, f"no reference file has {method} at {bits} bits"
    return scores
