"""The BibTeX entries of the methods and data sets that an experiment used."""

from hashbench.experiment.storage.plans import Plan
from hashbench.report.citations import key_of, shipped_entries

TIES = """@inproceedings{mcsherry2008computing, author={Frank McSherry and Marc Najork}, title={Computing
    Information Retrieval Performance Measures Efficiently in the Presence of Tied Scores},
    booktitle={European Conference on Information Retrieval (ECIR)}, year={2008}}"""


def bibliography(plan: Plan) -> str:
    used = [row.citation or shipped_entries().get(row.cite or "", "") for row in plan.rows]
    used += [data.citation for data in plan.datasets]
    used.append(TIES)
    entries = {key_of(entry): " ".join(entry.split()) for entry in used if key_of(entry)}
    comments = [
        f"% {key} is cited. Name the file that has it as the config's `bibliography`."
        for key in unknown_keys(plan)
    ]
    return "\n\n".join([*comments, *entries.values()]) + "\n"


def unknown_keys(plan: Plan) -> list[str]:
    """Return the keys that rows cite, and that have no entry."""
    without_entry = {row.cite for row in plan.rows if row.cite and not row.citation}
    return sorted(without_entry - shipped_entries().keys())
