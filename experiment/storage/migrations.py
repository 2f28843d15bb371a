"""Files of earlier formats, read as today's. The files themselves are never rewritten.

Format 1 had an untyped config in its plan, and one file under runs/ for each fit with its scores.
Format 2 had a field for each axis, and knew a task by two strings such as "cross" and "1+2".
Format 3 split every data set row by row, and its scores lack the blocks and the best possible values.
"""

from typing import Any

from hashbench.core.bibtex import clean_entry
from hashbench.data.loaders.catalog import LOADERS
from hashbench.data.modalities import MAX_MODALITIES, Modalities
from hashbench.experiment.axes import AXES
from hashbench.experiment.methods.registry import METHODS
from hashbench.experiment.protocol.tasks import Database, Task
from hashbench.experiment.storage.plans import Origin, Plan
from hashbench.experiment.storage.records import Choice, Fit, Result, Scoring

Json = dict[str, Any]
_NUMBERS = [str(number + 1) for number in range(MAX_MODALITIES)]


def plan_from(stored: Json) -> Plan:
    stored = _plan_from_format_1(stored) if stored["format_version"] == 1 else stored
    stored = _plan_from_format_2(stored) if stored["format_version"] == 2 else stored
    return Plan.model_validate(_plan_from_format_3(stored) if stored["format_version"] <= 3 else stored)


def _plan_from_format_3(old: Json) -> Json:
    rows = []
    for row in old["rows"]:
        kind = METHODS.get(row.get("builtin"))
        is_published = not kind or kind.is_published or bool(row.get("cite"))
        rows.append(row | {"is_published": is_published, "citation": clean_entry(row.get("citation", ""))})
    return old | {"rows": rows}


def choice_from(stored: Json) -> Choice:
    return Choice.model_validate({"best_place": stored["scores"].index(max(stored["scores"]))} | stored)


def fit_from(stored: Json) -> Fit:
    return Fit.model_validate(stored | {"tuning": stored["tuning"] and choice_from(stored["tuning"])})


def scoring_from(stored: Json, count: int) -> Scoring:
    """`count` is the number of the data set's modalities."""

    def task(database: str, query: str) -> Task:
        return Task(Modalities.named(query, _NUMBERS), Database.named(database, _NUMBERS), count)

    if stored["format_version"] == 2:
        results = [scores | {"task": task(*scores["cell"])} for scores in stored["results"]]
        stored = stored | {"tasks": [task(*cell) for cell in stored["cells"]], "results": results}
    return Scoring.model_validate(stored)


def result_from_format_1(old: Json) -> Result:
    cells: dict[tuple[str, str], Json] = {}
    for score in old["scores"]:
        cell = score["database"], str(score["query"])
        scores = cells.setdefault(cell, old | {"cell": cell, "values": {}, "chance": {}})
        scores["values"][score["metric"]] = score["value"]
        scores["chance"][score["metric"]] = score["chance"]
    common = old | {
        "format_version": 2,
        "outcome": "",
        "code": "",
        "encode_seconds": None,
        "score_seconds": None,
    }
    fit = {"separate": False, "unsaveable": None, "fit_seconds": old["provenance"]["fit_seconds"]}
    measures = sorted({score["metric"] for score in old["scores"]})
    measured = {"cells": list(cells), "measures": measures, "results": list(cells.values())}
    return Result(fit_from(common | fit), scoring_from(common | measured, 2))


def _plan_from_format_2(old: Json) -> Json:
    def at(given: Json) -> Json:
        return {name: AXES[name].value(given[name], _NUMBERS) for name in AXES if given.get(name) is not None}

    datasets = {data["name"]: data for data in old["datasets"]}
    for data in datasets.values():
        databases, queries = zip(*data["cells"], *data["skipped"], strict=True)
        data["citation"] = LOADERS[data["loader"]].citation
        data["axes"] = {"bits": old["bits"], "pdr": old["pdr"], "train": data["train"]} | {
            axis: [AXES[axis].value(word, _NUMBERS) for word in dict.fromkeys(words)]
            for axis, words in (("database", databases), ("query", queries), ("missing", data["missing"]))
        }
    rows = []
    for method in old["methods"]:
        kind = METHODS.get(method["builtin"])
        parameters = dict.fromkeys(datasets, method | {"values": method["parameters"]})
        at_full_size = method.get("tuned_at_full_size", False) and old["tuning"].get("full_size", False)
        new = {"kind": "external" if method["builtin"] == "external" else "fitted", "parameters": parameters}
        rows.append(
            method | new | {"citation": kind.citation if kind else "", "tuned_at_full_size": at_full_size}
        )
    for row in old.get("quoted", []):
        where = {
            name: {"missing": data["missing"][0], "train": data["train"][-1]}
            for name, data in datasets.items()
        }
        quoted = [(at(score | where[score["dataset"]]), score["value"]) for score in row["scores"]]
        rows.append(row | {"kind": "quoted", "quoted": quoted})
    places = {(method["name"], method["params"]): place for place, method in enumerate(old["methods"])}
    return (
        {"runs_format": 2}
        | old
        | {
            "origin": old["origin"] and Origin.of(**old["origin"]),
            "rows": [
                row | {"id": place} for place, row in enumerate([*rows, {"kind": "chance", "name": "Chance"}])
            ],
            "wanted": old,
            "runs": [
                run | {"row": places[run["method"], run["params"]], "at": at(run)} for run in old["runs"]
            ],
        }
    )


def _plan_from_format_1(old: Json) -> Json:
    config = old["config"]
    cells = [(database, query) for database in config["database"] for query in "12"]
    train = {data["name"]: data["train"] for data in old["datasets"]}
    settings = {
        key: config[key] for key in ("bits", "pdr", "seeds", "metrics", "tune", "tuning", "published")
    }
    return (
        old
        | settings
        | {
            "format_version": 2,
            "runs_format": 1,
            "origin": None,
            "keep": [],
            "scoring_code": "",
            "datasets": [
                _data(*both, cells) for both in zip(old["datasets"], config["datasets"], strict=True)
            ],
            "methods": [method | {"codes_from_labels": method["supervised"]} for method in old["methods"]],
            "runs": [run | {"missing": "even", "train": train[run["dataset"]]} for run in old["runs"]],
        }
    )


def _data(old: Json, entry: Json, cells: list[tuple[str, str]]) -> Json:
    sizes = {"rows": old["train"] + old["queries"], "database": old["train"], "trainable": old["train"]}
    unknown = {"fingerprint": "", "modalities": [], "separate_train": False, "numbers": 0, "whole": True}
    facts = {key: old[key] for key in ("notes", "synthetic", "paper")}
    protocol = {"centre": True, "normalize": [], "train": [old["train"]], "missing": ["even"], "skipped": []}
    summary = old | sizes | unknown | {"facts": facts}
    return old | protocol | {"loader": entry["loader"].lower(), "summary": summary, "cells": cells}
