"""Writing files that another program has open. A mock stands for the refusal that Windows gives."""

import errno
import hashlib
import os
from pathlib import Path

import pytest
from helpers import cli, config

from hashbench.core import files
from hashbench.core.files import FileInUse, ResultsFolder, write_text


@pytest.fixture
def open_elsewhere(monkeypatch):
    """Return a set of file names. A file with such a name cannot be replaced, moved or deleted."""
    names = set()

    def refusing(change):
        def refuse(*paths, **options):
            if any(Path(path).name in names and os.path.exists(path) for path in paths):
                raise PermissionError(errno.EACCES, "Access is denied")
            return change(*paths, **options)

        return refuse

    for name in "replace", "rename", "unlink":
        monkeypatch.setattr(os, name, refusing(getattr(os, name)))
    monkeypatch.setattr(files.time, "sleep", lambda seconds: None)
    return names


def test_an_unchanged_file_is_left_alone(open_elsewhere):
    results = ResultsFolder(Path())
    results.write(Path("a.csv"), "same")
    open_elsewhere.add("a.csv")
    results.write(Path("a.csv"), "same")
    assert sorted(os.listdir()) == [".written", "a.csv"]


def test_a_file_that_is_soon_closed_is_replaced(open_elsewhere, monkeypatch):
    write_text(Path("a.csv"), "old")
    open_elsewhere.add("a.csv")
    monkeypatch.setattr(files.time, "sleep", lambda seconds: open_elsewhere.clear())
    write_text(Path("a.csv"), "new")
    assert Path("a.csv").read_text() == "new"


@pytest.mark.parametrize("is_edited", [False, True])
def test_a_file_that_stays_open_is_named_with_the_cause(open_elsewhere, is_edited):
    results = ResultsFolder(Path())
    results.write(Path("a.csv"), "old")
    if is_edited:
        Path("a.csv").write_text("old, with my notes")
    open_elsewhere.add("a.csv")
    with pytest.raises(FileInUse, match=r"a\.csv .* open in another program"):
        results.write(Path("a.csv"), "new")
    assert Path("a.csv").read_text().startswith("old")
    assert not list(Path().glob(".*.tmp"))


def test_open_files_do_not_keep_the_rest_of_a_report_from_being_written(open_elsewhere):
    cli("run", config(metrics="map"), "--out", "o")
    summary = Path("o/summary.csv").read_text()
    for name in "summary.csv", "dropped.csv":
        ResultsFolder(Path("o")).write(Path("o", name), "old")
        open_elsewhere.add(name)
    with open("o/.report-files", "a") as listing:
        listing.write("dropped.csv\n")
    Path("o/report.html").unlink()
    message = cli("report", "o", status=2).stderr
    assert "summary.csv" in message and "dropped.csv" in message and "Free some space" not in message
    assert Path("o/report.html").exists()
    open_elsewhere.clear()
    cli("report", "o")
    assert Path("o/summary.csv").read_text() == summary
    assert not Path("o/dropped.csv").exists()


def test_another_config_is_told_which_file_to_close(open_elsewhere):
    cli("run", config(metrics="map"), "--out", "o")
    open_elsewhere.add("summary.csv")
    message = cli("run", config("other.yaml", bits=9), "--out", "o", status=2).stderr
    assert "summary.csv" in message and "open in another program" in message


def test_the_ledger_keeps_its_format():
    ResultsFolder(Path()).write(Path("a.csv"), "text")
    assert Path(".written").read_text() == hashlib.sha256(b"text").hexdigest()[:32] + "\n"
