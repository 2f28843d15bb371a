"""The BibTeX entries of the methods and data sets that an experiment used."""

import re

from hashbench.data.loaders.catalog import LOADERS
from hashbench.experiment.methods.registry import METHODS
from hashbench.experiment.storage.plans import Plan

TIES = """@inproceedings{mcsherry2008computing, author={Frank McSherry and Marc Najork}, title={Computing
    Information Retrieval Performance Measures Efficiently in the Presence of Tied Scores},
    booktitle={European Conference on Information Retrieval (ECIR)}, year={2008}}"""


def key_of(entry: str) -> str:
    found = re.match(r"\s*@\w+\s*\{\s*([\w:./+-]+)\s*,", entry)
    return found[1] if found else ""


def bibliography(plan: Plan) -> str:
    shipped = [kind.citation for kind in METHODS.values()] + [kind.citation for kind in LOADERS.values()]
    known = {key_of(entry): entry for entry in shipped}
    cited = sorted({row.cite for row in plan.rows if row.cite})
    used = [
        *(row.citation for row in plan.rows),
        *(data.citation for data in plan.datasets),
        *(known.get(key, "") for key in cited),
        TIES,
    ]
    entries = {key_of(entry): " ".join(entry.split()) for entry in used if key_of(entry)}
    own = [
        f"% {key} is cited by a quoted row. Its entry belongs in your own .bib file."
        for key in cited
        if key not in entries
    ]
    return "\n\n".join([*own, *entries.values()]) + "\n"
