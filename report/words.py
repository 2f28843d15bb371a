"""Labels and captions, as plain text."""

from collections.abc import Sequence
from typing import Any

from hashbench.experiment.planning.entries import CHANCE
from hashbench.report.results import AXES, Point, Results, distinct, varying

SYNTHETIC = "SYNTHETIC STAND-IN FEATURES: these numbers say nothing about any method."
_DATABASES = {
    "unified": "the training examples under their own codes",
    "cross": "the training examples hashed from the other modality",
    "heldout": "the queries' own other modality",
}


def label(results: Results, axis: str, value: Any) -> str:
    match axis:
        case "dataset":
            return results.datasets[value].title
        case "metric":
            return "mAP" + value[3:] if value.startswith("map") else value.capitalize()
        case "pdr":
            return f"PDR {value:.9g}"
        case "bits":
            return f"{value} bits"
        case "query":
            return f"Modality {value}"
    return str(value).capitalize()


def method_label(results: Results, row: tuple[str, str], without: str = "") -> str:
    name, params = row
    details = [part for part in params.split(";") if part and part.partition("=")[0].lower() != without]
    details += ["supervised"] if name != CHANCE and results.methods[row].supervised else []
    return f"{name} ({', '.join(details)})" if details else name


def caption(results: Results, points: Sequence[Point]) -> str:
    """What is shown and under which protocol."""
    values = {axis: [value for (value,) in distinct(points, [axis])] for axis in AXES}
    datasets = [results.datasets[name] for name in values["dataset"]]
    fixed = [axis for axis in ("bits", "pdr") if axis not in varying(points)]
    setting = " and ".join(label(results, axis, values[axis][0]) for axis in fixed)
    described = [
        f"{data.title} ({data.train[0]:,} training examples, {data.summary.queries:,} queries"
        f"{'' if data.scale else ', views not scaled'}{''.join('; ' + text for text in data.summary.facts.caveats)})"
        for data in datasets
    ]
    sentences = [SYNTHETIC] if any(data.summary.facts.synthetic for data in datasets) else []
    sentences += [
        f"{_joined([label(results, 'metric', metric) for metric in values['metric']])} on "
        f"{_joined(described)}"
        f"{' at ' if setting else ''}{setting}, for queries from "
        f"{'each modality' if len(values['query']) > 1 else 'modality ' + str(values['query'][0])}.",
        "Database: " + "; ".join(f"{_DATABASES[name]} ({name})" for name in values["database"]) + ".",
        "Scores are expected values over tied ranks.",
    ]
    drawn = [data.title for data in datasets if not data.summary.fixed_split]
    varied = ["the split" if len(drawn) == len(datasets) else f"the split of {_joined(drawn)}"] * bool(drawn)
    varied += ["the missing views"] * any(values["pdr"]) + ["any random start"]
    if results.seeds > 1:
        sentences.append(f"Means of {results.seeds} seeds, which vary {_joined(varied)}.")
    else:
        sentences.append("One seed.")
    return " ".join([*sentences, _tuning(results, points)]).strip()


def _tuning(results: Results, points: Sequence[Point]) -> str:
    methods = [results.methods[row] for row in distinct(points, ["method", "params"]) if row[0] != CHANCE]
    tuned = list(dict.fromkeys(method.name for method in methods if method.grid))
    if not tuned:
        return "No parameter was tuned." if all(method.builtin != "external" for method in methods) else ""
    how = results.plan.tuning
    who = "Parameters" if all(method.grid for method in methods) else f"Parameters of {_joined(tuned)}"
    sampled = any(point.train > how.rows for point in points)
    limits = [f"at {how.bits} bits"] * bool(how.bits) + [f"on at most {how.rows:,} rows"] * sampled
    return (
        " ".join([f"{who} were tuned by {how.folds}-fold cross-validation with training labels", *limits])
        + "."
    )


def _joined(items: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))
