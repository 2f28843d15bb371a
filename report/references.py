"""The BibTeX entries of the methods and data sets that an experiment used."""

from hashbench.experiment.planning.citations import key_of, shipped_entries
from hashbench.experiment.storage.plans import Plan

TIES = """@inproceedings{mcsherry2008computing, author={Frank McSherry and Marc Najork}, title={Computing
    Information Retrieval Performance Measures Efficiently in the Presence of Tied Scores},
    booktitle={European Conference on Information Retrieval (ECIR)}, year={2008}}"""


def bibliography(plan: Plan) -> str:
    used = [row.citation or shipped_entries().get(row.cite or "", "") for row in plan.rows]
    used += [*(data.citation for data in plan.datasets), TIES]
    entries = {key_of(entry): " ".join(entry.split()) for entry in used if key_of(entry)}
    own = [
        f"% {key} is cited. Name the file that has it as the config's `bibliography`."
        for key in lacking(plan)
    ]
    return "\n\n".join([*own, *entries.values()]) + "\n"


def lacking(plan: Plan) -> list[str]:
    """The keys that rows cite, and that have no entry."""
    return sorted({row.cite for row in plan.rows if row.cite and not row.citation} - shipped_entries().keys())
