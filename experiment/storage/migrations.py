"""Files of earlier formats, read as today's records. The files themselves are never rewritten.

Format 1 had an untyped config in its plan, and one file under runs/ for each fit with its scores.
Its tuning choices and failures are today's.
"""

from typing import Any

from hashbench.experiment.storage.plans import Origin, Plan
from hashbench.experiment.storage.records import Fit, Result, Scores

Json = dict[str, Any]


def plan_from_format_1(old: Json) -> Plan:
    config = old["config"]
    cells = [(database, query) for database in config["database"] for query in "12"]
    train = {data["name"]: data["train"] for data in old["datasets"]}
    settings = {
        key: config[key] for key in ("bits", "pdr", "seeds", "metrics", "tune", "tuning", "published")
    }
    changed = {
        "format_version": 2,
        "runs_format": 1,
        "origin": None,
        "keep": [],
        "scoring_code": "",
        "datasets": [
            _data(data, entry, cells) for data, entry in zip(old["datasets"], config["datasets"], strict=True)
        ],
        "methods": [method | {"codes_from_labels": method["supervised"]} for method in old["methods"]],
        "runs": [run | {"missing": "even", "train": train[run["dataset"]]} for run in old["runs"]],
    }
    return Plan.model_validate(old | settings | changed)


def plan_from_format_2(old: Json) -> Json:
    return old | {"origin": old["origin"] and Origin.of(**old["origin"])}


def _data(old: Json, entry: Json, cells: list[tuple[str, str]]) -> Json:
    summary = {
        "fingerprint": "",
        "modalities": [],
        "rows": old["train"] + old["queries"],
        "database": old["train"],
        "trainable": old["train"],
        "separate_train": False,
        "numbers": 0,
        "whole": True,
        "facts": {key: old[key] for key in ("notes", "synthetic", "paper")},
    }
    protocol = {"centre": True, "normalize": [], "train": [old["train"]], "missing": ["even"]}
    return (
        old
        | protocol
        | {"loader": entry["loader"].lower(), "summary": old | summary, "cells": cells, "skipped": []}
    )


def result_from_format_1(old: Json) -> Result:
    cells: dict[tuple[str, str], Json] = {}
    for score in old["scores"]:
        cell = score["database"], str(score["query"])
        scores = cells.setdefault(cell, old | {"cell": cell, "values": {}, "chance": {}})
        scores["values"][score["metric"]] = score["value"]
        scores["chance"][score["metric"]] = score["chance"]
    common = old | {"format_version": 2, "outcome": ""}
    fit = {"separate": False, "unsaveable": None, "fit_seconds": old["provenance"]["fit_seconds"]}
    measured = {
        "code": "",
        "cells": list(cells),
        "measures": sorted({score["metric"] for score in old["scores"]}),
        "results": list(cells.values()),
        "encode_seconds": None,
        "score_seconds": None,
    }
    return Result(Fit.model_validate(common | fit), Scores.model_validate(common | measured))
