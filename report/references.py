"""The BibTeX entries of the methods and data sets that an experiment used."""

import re
from pathlib import Path

from hashbench.experiment.storage.plans import Plan


def _entries() -> list[tuple[str, list[str], str]]:
    """Each entry's key, the methods or loaders that cite it (its keywords), and its text."""
    found = []
    for text in re.findall(
        r"^@.*?^}$", Path(__file__).with_name("references.bib").read_text("utf-8"), re.M | re.S
    ):
        key, keywords = (
            re.findall(r"^@\w+\{(.*),$", text, re.M)[0],
            re.findall(r"keywords = \{(.*)\}", text)[0],
        )
        found.append((key, keywords.split(", "), text))
    return found


def keys_of(name: str | None) -> list[str]:
    """Of a built-in method or loader."""
    return [key for key, keywords, _ in _entries() if name in keywords]


def bibliography(plan: Plan) -> str:
    used = {*(method.builtin for method in plan.methods), *(data.loader for data in plan.datasets), "ties"}
    cited = {row.cite for row in plan.quoted if row.cite}
    entries = {key: text for key, keywords, text in _entries() if key in cited or used & set(keywords)}
    own = [
        f"% {key} is cited by a quoted row. Its entry belongs in your own .bib file."
        for key in sorted(cited - set(entries))
    ]
    return "\n\n".join([*own, *entries.values()]) + "\n"
