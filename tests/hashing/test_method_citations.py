"""The BibTeX entries of the built-in methods, which reports copy into references.bib."""

import re

import pytest

from hashbench.experiment.methods.registry import METHODS

CITED = [name for name, kind in METHODS.items() if kind.citation]


@pytest.mark.parametrize("name", CITED)
def test_an_entry_has_authors_a_title_and_a_year(name):
    entry = METHODS[name].citation
    assert re.search(r"\bauthor=\{[^}]+\}", entry)
    assert re.search(r"\btitle=\{[^}]+\}", entry)
    assert re.search(r"\byear=\{\d{4}\}", entry)
    assert entry.count("{") == entry.count("}")


def test_only_the_method_that_has_no_paper_has_no_entry():
    assert set(METHODS) - set(CITED) == {"kpm2h"}
