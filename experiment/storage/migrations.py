"""Files of earlier formats, read as today's. The files themselves are never rewritten.

Format 1 had an untyped config in its plan, and one file under runs/ for each fit with its scores.
Format 2 had a field for each axis, and knew a task by two strings such as "cross" and "1+2".
Format 3 split every data set row by row, and its scores lack the blocks and the best possible values.

Each function named `_..._from_format_N` turns the JSON of format N into that of format N + 1.
"""

from pathlib import Path
from typing import Any

from hashbench.core.bibtex import clean_entry
from hashbench.data.loaders.catalog import LOADERS
from hashbench.data.modalities import MAX_MODALITIES, Modalities
from hashbench.experiment.axes import AXES
from hashbench.experiment.methods.registry import METHODS
from hashbench.experiment.protocol.tasks import Database, Task
from hashbench.experiment.storage.plans import CHANCE, Origin, Plan
from hashbench.experiment.storage.records import Fit, Scoring

Json = dict[str, Any]

_NUMBERS = [str(number + 1) for number in range(MAX_MODALITIES)]
"""Formats 1 and 2 knew modalities by these names."""
_NO_STARS = (
    "An earlier release of hashbench stored these scores with less detail. The tables therefore have no "
    "stars for significant differences, and no row Perfect. Run the config again to get both."
)
_NO_TIMES = (
    "These runs shared work with each other, so their times cannot be compared and are left out. Run the "
    "config again to measure the times."
)


def record_folder(plan: Plan, usual: Path) -> Path:
    """Return the folder that holds a plan's fits or its scores, given the `usual` one."""
    return usual.with_name("runs") if plan.migrated_from == 1 else usual


def plan_from(stored: Json) -> Plan:
    if stored["format_version"] == 1:
        stored = _plan_from_format_1(stored)
    if stored["format_version"] == 2:
        stored = _plan_from_format_2(stored)
    if stored["format_version"] == 3:
        stored = _plan_from_format_3(stored)
    return Plan.model_validate(stored)


def fit_from(stored: Json) -> Fit:
    if stored["format_version"] == 1:
        stored = _fit_from_format_1(stored)
    if stored["format_version"] == 2:
        stored = _fit_from_format_2(stored)
    if stored["format_version"] == 3:
        stored = _fit_from_format_3(stored)
    return Fit.model_validate(stored)


def scoring_from(stored: Json, modality_count: int) -> Scoring:
    if stored["format_version"] == 1:
        stored = _scoring_from_format_1(stored)
    if stored["format_version"] == 2:
        stored = _scoring_from_format_2(stored, modality_count)
    if stored["format_version"] == 3:
        stored = _scoring_from_format_3(stored)
    return Scoring.model_validate(stored)


def _fit_from_format_1(old: Json) -> Json:
    seconds = old["provenance"]["fit_seconds"]
    return old | {"format_version": 2, "outcome": "", "separate": False, "fit_seconds": seconds}


def _fit_from_format_2(old: Json) -> Json:
    choice = old["tuning"]
    if choice:
        choice = {"best_place": choice["scores"].index(max(choice["scores"]))} | choice
    return old | {"format_version": 3, "tuning": choice}


def _fit_from_format_3(old: Json) -> Json:
    provenance = old["provenance"] | {"source_digest": old["provenance"]["code_digest"]}
    return old | {"format_version": 4, "digest": old["outcome"], "provenance": provenance}


def _scoring_from_format_1(old: Json) -> Json:
    results: dict[tuple[str, str], Json] = {}
    for score in old["scores"]:
        cell = (score["database"], str(score["query"]))
        scores = results.setdefault(cell, old | {"cell": cell, "values": {}, "chance": {}})
        scores["values"][score["metric"]] = score["value"]
        scores["chance"][score["metric"]] = score["chance"]
    return {
        "format_version": 2,
        "key": old["key"],
        "outcome": "",
        "code": "",
        "encode_seconds": None,
        "score_seconds": None,
        "cells": list(results),
        "measures": sorted({score["metric"] for score in old["scores"]}),
        "results": list(results.values()),
    }


def _scoring_from_format_2(old: Json, modality_count: int) -> Json:
    def task(database: str, query: str) -> Task:
        return Task(Modalities.named(query, _NUMBERS), Database.named(database, _NUMBERS), modality_count)

    tasks = [task(*cell) for cell in old["cells"]]
    results = [scores | {"task": task(*scores["cell"])} for scores in old["results"]]
    return old | {"format_version": 3, "tasks": tasks, "results": results}


def _scoring_from_format_3(old: Json) -> Json:
    scores = [None] * len(old["tasks"])
    for result in old["results"]:
        scores[old["tasks"].index(result["task"])] = result
    digests = {"fit_digest": old["outcome"], "scoring_digest": old["code"]}
    return old | digests | {"format_version": 4, "scores": scores}


def _plan_from_format_1(old: Json) -> Json:
    config = old["config"]
    cells = [(database, query) for database in config["database"] for query in "12"]
    entries = zip(old["datasets"], config["datasets"], strict=True)
    train = {data["name"]: data["train"] for data in old["datasets"]}
    new = {key: config[key] for key in ("bits", "pdr", "seeds", "metrics", "tune", "tuning", "published")}
    new |= {
        "format_version": 2,
        "runs_format": 1,
        "origin": None,
        "keep": [],
        "scoring_code": "",
        "datasets": [_data_from_format_1(data, entry["loader"], cells) for data, entry in entries],
        "methods": [method | {"codes_from_labels": method["supervised"]} for method in old["methods"]],
        "runs": [run | {"missing": "even", "train": train[run["dataset"]]} for run in old["runs"]],
    }
    return old | new


def _data_from_format_1(old: Json, loader: str, cells: list[tuple[str, str]]) -> Json:
    sizes = {"rows": old["train"] + old["queries"], "database": old["train"], "trainable": old["train"]}
    unknown = {"fingerprint": "", "modalities": [], "separate_train": False, "numbers": 0, "whole": True}
    facts = {key: old[key] for key in ("notes", "synthetic", "paper")}
    summary = old | sizes | unknown | {"facts": facts}
    protocol = {"centre": True, "normalize": [], "train": [old["train"]], "missing": ["even"], "skipped": []}
    return old | protocol | {"loader": loader.lower(), "summary": summary, "cells": cells}


def _plan_from_format_2(old: Json) -> Json:
    rows = [_method_row_from_format_2(method, old) for method in old["methods"]]
    rows += [_quoted_row_from_format_2(row, old) for row in old.get("quoted", [])]
    rows.append({"kind": "chance", "name": CHANCE})
    row_ids = {(method["name"], method["params"]): place for place, method in enumerate(old["methods"])}
    runs = [
        run | {"row": row_ids[run["method"], run["params"]], "at": _coordinates_from_format_2(run)}
        for run in old["runs"]
    ]
    return old | {
        "format_version": 3,
        "runs_format": old.get("runs_format", 2),
        "origin": Origin.of(**old["origin"]) if old["origin"] else None,
        "datasets": [_data_from_format_2(data, old) for data in old["datasets"]],
        "rows": [row | {"id": place} for place, row in enumerate(rows)],
        "wanted": {key: old[key] for key in _WANTED if key in old},
        "runs": runs,
    }


_WANTED = ("metrics", "curves", "timing", "threads", "keep", "scoring_code")


def _coordinates_from_format_2(old: Json) -> Json:
    return {name: axis.value(old[name], _NUMBERS) for name, axis in AXES.items() if old.get(name) is not None}


def _data_from_format_2(old: Json, plan: Json) -> Json:
    databases, queries = zip(*old["cells"], *old["skipped"], strict=True)
    axes = {"bits": plan["bits"], "pdr": plan["pdr"], "train": old["train"]}
    for axis, words in {"database": databases, "query": queries, "missing": old["missing"]}.items():
        axes[axis] = [AXES[axis].value(word, _NUMBERS) for word in dict.fromkeys(words)]
    return old | {"citation": LOADERS[old["loader"]].citation, "axes": axes}


def _method_row_from_format_2(old: Json, plan: Json) -> Json:
    kind = METHODS.get(old["builtin"])
    parameters = old | {"values": old["parameters"]}
    return old | {
        "kind": "external" if old["builtin"] == "external" else "fitted",
        "parameters": {data["name"]: parameters for data in plan["datasets"]},
        "citation": kind.citation if kind else "",
        "tuned_at_full_size": old.get("tuned_at_full_size", False) and plan["tuning"].get("full_size", False),
    }


def _quoted_row_from_format_2(old: Json, plan: Json) -> Json:
    datasets = {data["name"]: data for data in plan["datasets"]}
    quoted = []
    for score in old["scores"]:
        data = datasets[score["dataset"]]
        place = score | {"missing": data["missing"][0], "train": data["train"][-1]}
        quoted.append((_coordinates_from_format_2(place), score["value"]))
    return old | {"kind": "quoted", "quoted": quoted}


def _plan_from_format_3(old: Json) -> Json:
    wanted = old["wanted"]
    warnings = [_NO_STARS]
    layouts = [*(old["tables"] or []), *(old["figures"] or [])]
    if not wanted.get("timing") and any(layout.get("kind") == "time" for layout in layouts):
        warnings.append(_NO_TIMES)
    new = {
        "format_version": 4,
        "migrated_from": old.get("runs_format", 3),
        "warnings": warnings,
        "scoring_digest": wanted["scoring_code"],
        "tuning": {key: old["tuning"][key] for key in ("bits", "rows", "folds")},
        "datasets": [_data_from_format_3(data) for data in old["datasets"]],
        "rows": [_row_from_format_3(row) for row in old["rows"]],
    }
    return old | wanted | new


def _data_from_format_3(old: Json) -> Json:
    summary = old["summary"]
    if not summary["separate_train"]:
        trainable_items = (summary["database"], summary["database"])
    elif summary.get("trained_items") is None:  # Format 2 did not count them.
        trainable_items = (0, summary["database"])
    else:
        trainable_items = (summary["trained_items"], summary["trained_items"])
    modalities = summary["modalities"] or _NUMBERS[:2]
    return old | summary | {"trainable_items": trainable_items, "modalities": modalities}


def _row_from_format_3(old: Json) -> Json:
    kind = METHODS.get(old.get("builtin", ""))
    is_published = not kind or kind.is_published or bool(old.get("cite"))
    return old | {"is_published": is_published, "citation": clean_entry(old.get("citation", ""))}
