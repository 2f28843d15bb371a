"""What a table or a figure studies, in words for its heading, its caption and the paper's text."""

from collections.abc import Sequence
from dataclasses import replace

from hashbench.experiment.axes import AXES
from hashbench.experiment.config.layout import TIMES
from hashbench.experiment.storage.plans import PlannedRow
from hashbench.report.document import Study
from hashbench.report.points import NO_TASK, Point, rows_of, varying
from hashbench.report.words import details, joined, label_in_sentence, metrics_in_sentence

_FIXED_STUDIES = {
    "examples": Study("Examples of retrieval", "shows the items that {} retrieved for a few queries"),
    "objective": Study("Convergence", "shows the convergence of {} during training"),
    "pr": Study("Precision-recall curves", "shows the precision-recall curves of {}"),
    "topn": Study("Top-K precision", "shows the precision of {}", " as more items are retrieved"),
    "radius": Study("Hash lookup", "shows the precision and recall of {}", " as the Hamming radius grows"),
}
"""The figures that always study the same thing, by what they measure. The braces stand for the methods."""


def study_of(points: Sequence[Point], parameters: Sequence[str] = ()) -> Study:
    """`parameters` are the swept parameters that a figure has on its axes."""
    changing = varying(points)
    setting = {}
    for axis in AXES:
        is_only_size = axis == "train" and len(points[0].data.axes["train"]) == 1
        if axis not in changing and points[0].at[axis] != NO_TASK and not is_only_size:
            setting[axis] = label_in_sentence(axis, points)
    return replace(_subject(points, parameters), setting=setting)


def told_apart(study: Study, all_studies: Sequence[Study]) -> Study:
    """Where other studies have the same title or purpose, add what differs, as in "(held-out database)"."""
    same_title = [other for other in all_studies if other.title == study.title]
    same_purpose = [other for other in all_studies if other.purpose == study.purpose]
    if differences := _differences(study, same_title):
        study = replace(study, title=f"{study.title}: {differences}")
    if differences := _differences(study, same_purpose):
        study = replace(study, condition=f"{study.condition} ({differences})")
    return study


def _differences(study: Study, others: Sequence[Study]) -> str:
    labels = []
    for axis, own_label in study.setting.items():
        if any(other.setting.get(axis) != own_label for other in others):
            labels.append(own_label)
    return ", ".join(labels)


def sensitivity_to(rows: Sequence[PlannedRow], parameters: Sequence[str] = ()) -> str:
    """Return words such as "PM2H to its parameter alpha". By default, every swept parameter is named."""
    methods = list(dict.fromkeys(row.sweep_of or row.name for row in rows))
    names = list(parameters or dict.fromkeys(name for row in rows for name in row.swept))
    whose = "its" if len(methods) == 1 else "the"
    noun = "parameter" if len(names) == 1 else "parameters"
    return f"{joined(methods)} to {whose} {noun} {joined(names)}"


def _subject(points: Sequence[Point], parameters: Sequence[str]) -> Study:
    rows = [row for row in rows_of(points) if not row.is_reference]
    names = list(dict.fromkeys(row.name for row in rows))
    methods = names[0] if len(names) == 1 else "the methods"
    if points[0].at["metric"] in _FIXED_STUDIES:
        study = _FIXED_STUDIES[points[0].at["metric"]]
        return replace(study, action=study.action.format(methods))

    measures = joined(metrics_in_sentence(points))
    varied = [f"the {AXES[axis].noun}" for axis in varying(points) if AXES[axis].noun]
    condition = ""
    if varied:
        condition = f" as {joined(varied)} {'varies' if len(varied) == 1 else 'vary'}"
    if points[0].at["metric"] in TIMES:
        return Study("Running time", f"shows the {measures} of {methods}", condition)
    if rows and all(row.swept for row in rows):
        subject = sensitivity_to(rows, parameters) + _other_swept_values(rows, parameters)
        action = f"shows the sensitivity of {subject}, as measured by {measures}"
        return Study(f"Sensitivity of {subject}", action)

    variants = [row for row in rows if row.ablation]
    others = [row for row in rows if not row.ablation]
    if variants and len(others) == 1 and _is_base_of(others[0], variants):
        noun = f"its variant “{variants[0].name}”" if len(variants) == 1 else "its variants"
        action = f"is an ablation study, which compares {others[0].name} with {noun} by {measures}"
        return Study("Ablation study", action, condition)

    title = f"Effect of {joined(varied)}" if varied else "Retrieval performance"
    if len(names) == 1:
        return Study(title, f"shows the {measures} of {methods}", condition)
    return Study(title, f"compares the methods by {measures}", condition)


def _is_base_of(row: PlannedRow, variants: Sequence[PlannedRow]) -> bool:
    """A table may also set the variants of one method beside a rival."""
    is_same_method = row.kind == "fitted" and all(variant.builtin == row.builtin for variant in variants)
    return row.ours or is_same_method


def _other_swept_values(rows: Sequence[PlannedRow], parameters: Sequence[str]) -> str:
    """Return words such as " (gamma=1)", if a figure is drawn at one value of a further swept parameter."""
    if not parameters:
        return ""
    values = {details(row, without=parameters) for row in rows}
    return values.pop() if len(values) == 1 else ""
