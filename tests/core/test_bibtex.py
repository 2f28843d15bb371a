"""Cutting an entry down to what a bibliography prints."""

import pytest

from hashbench.core.bibtex import Bibliography, clean_entry
from hashbench.report.citations import shipped_entries


@pytest.mark.parametrize(
    "field",
    [
        "file = {Full Text:/Users/jane/Zotero/a, b.pdf:application/pdf}",
        "owner = {jane}",
        "Local-Url = {a.pdf}",
        "Bdsk-File-1 = {YnBsaXN0MDDSAQID==}",
        'annote = "Ask jane, year = {1999}"',
        "comment-jane = {Good.}",
        "mendeley-groups = {jane}",
        "url = {file:///home/jane/a.pdf}",
        "url = {papers/jane/a.pdf}",
        "url = {zotero://select/jane}",
        "url = {http://localhost:8888/files/jane/a.pdf}",
        "url = home # {a.pdf}",
        "note = home",
        r"note = {See \url{/data/jane/a.pdf}}",
        r"note = {C:\Documents\jane\a.pdf}",
        r"note = {:C$\backslash$:/jane/a.pdf:pdf}",
        r"note = {D:{\textbackslash}jane{\textbackslash}a.pdf}",
        r"howpublished = {\\server\jane\a.pdf}",
        "eprint = {~/jane.pdf}",
        "% note = {jane}\n",
    ],
)
def test_private_fields_and_local_paths_are_dropped(field):
    entry = f"@string{{home = {{/srv/jane/}}}} @article{{key, title = {{T}}, {field}, year = 2014}}"
    assert clean_entry(entry) == "@article{key, title={T}, year=2014}"


@pytest.mark.parametrize(
    "field",
    [
        r"author={M{\"u}ller, J. and Pe\~{n}a, A. and {Barnes, Noble}}",
        r'author="M{\"u}ller, J. and {"}Q{"}"',
        r"title={{TCP}/{IP}/{UDP} and/or I/O / Part A: \emph{x}, a = b, 50\% @ home}",
        r"title={Plan B:\emph{hash} at $1/2/3$}",
        "booktitle={IEEE/CVF Conference}",
        "journaltitle={TIP}",
        "date={2014-06/2014-07}",
        "doi={10.1109/CVPR.2014.267}",
        "url={https://example.org/home/~someone/a%20b.pdf}",
        "url={arxiv.org/abs/1234}",
        r"howpublished={\url{https://example.org/Users/a/b}}",
        'month=jun # "~1"',
    ],
)
def test_printed_fields_are_kept_as_they_are(field):
    entry = f"@article{{key, {field}, year=2014}}"
    assert clean_entry(entry) == entry


def test_only_the_abbreviations_that_kept_fields_use_are_carried():
    library = Bibliography(
        """
        @String{ieee = "IEEE"}
        @string{TIP = ieee # " TIP"}
        @string{me = "jane"}
        @string{hash = "jane"}
        @comment{jabref-meta: fileDirectory-jane:/home/jane;}
        @article{broken, title = {Never closed}
        @article{key, title = {Some hash}, journal = tip, owner = me}
        """
    )
    entry = library.entry("key")
    assert library.keys == ["key"]
    assert (
        entry
        == '@string{ieee="IEEE"} @string{TIP=ieee # " TIP"} @article{key, title={Some hash}, journal=tip}'
    )
    assert clean_entry(entry) == entry


def test_the_shipped_entries_lose_nothing():
    for entry in shipped_entries().values():
        assert "".join(clean_entry(entry).split()) == "".join(entry.split())
