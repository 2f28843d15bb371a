"""The manual's commands run as they are typed, and print what the manual shows.

A block whose first lines have a comment such as `# mine.yaml` is saved as that file. In a `console` block,
each line that starts with `$` is a command, and the lines below it are its output. There, `...` stands for
any text. A block is skipped if a comment above it says why it is not run.
"""

import re
import shutil
from pathlib import Path

import pytest
from albums import needs_extra
from helpers import ROOT, in_ci, slow, write
from terminal import in_terminal, screen_lines

BLOCK = re.compile(r"(<!-- not run: [^\n]* -->\n)?```(\w*)\n(.*?)```", re.S)
SCORE = re.compile(r"(?<![\w.])\d+\.\d+(?![\w.])")
ROUND_OFF = 0.02
"""On another type of CPU, a method that rotates its codes scores as it would from another random start."""
RANK_ROUND_OFF = 1


def steps(page):
    """Save the page's files, and yield each of its commands with the output that the page shows."""
    for reason_to_skip, language, block in BLOCK.findall((ROOT / page).read_text("utf-8")):
        file_name = re.match(r"(?:#!.*\n)?[#%] (\w+\.\w+)\n", block)
        if reason_to_skip:
            continue
        if file_name:
            write(file_name[1], block)
        elif language == "sh":
            yield from ((command, "...") for command in block.splitlines())
        elif language == "console":
            yield from re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", block, re.M)


def without_times(text):
    """Drop all that depends on the machine's speed, cores or memory, and on the width of a column."""
    text = re.sub(r"\|█+\| (\S+) \[.*\]", r"|| \1", text)
    text = re.sub(r"^(Time|Memory): .*", r"\1: some", text, flags=re.M)
    return " ".join(re.sub("─+", "─", text).split())


def is_as_shown(printed, shown):
    pattern = ""
    shown_scores = []
    for piece in without_times(shown).split("..."):
        # A lead that is only just significant can gain or lose its star by round-off.
        piece = piece.strip().replace("*", "")
        shown_scores += SCORE.findall(piece)
        pattern += r"(\d+\.\d+)".join(map(re.escape, SCORE.split(piece))) + ".*?"
    found = re.fullmatch(pattern.removesuffix(".*?"), without_times(printed).replace("*", ""))
    if not found:
        return False
    for score, shown_score in zip(map(float, found.groups()), map(float, shown_scores), strict=True):
        is_a_rank = shown_score > 1
        if abs(score - shown_score) > (RANK_ROUND_OFF if is_a_rank else ROUND_OFF):
            return False
    return True


@pytest.mark.parametrize(
    ("printed", "expected"),
    [
        ("Heading\nPM2H 0.681* 0.5\nEnd", True),
        ("Heading\nPM2H  0.679 0.5\nEnd", True),
        ("Heading\nPM2H 0.641 0.5\nEnd", False),
        ("Heading\nSM2H 0.681 0.5\nEnd", False),
        ("Heading\nPM2H 0.681 0.5\nEnd\nMore", False),
    ],
)
def test_output_may_differ_only_in_its_last_digits(printed, expected):
    assert is_as_shown(printed, "...\nPM2H 0.681* 0.5\nEnd\n") == expected


needs_latex = pytest.mark.skipif(not shutil.which("bibtex"), reason="needs pdflatex and bibtex")
NEEDS = {"paper.md": [needs_latex], "photographs.md": [needs_extra]}
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *sorted(ROOT.glob("docs/guides/*.md"))]


def skip_without_the_hub():
    from huggingface_hub import hf_hub_download

    try:
        hf_hub_download("facebook/dinov2-small", "config.json")
    except OSError:
        pytest.skip("needs to download two encoders")


@slow
@in_ci
@pytest.mark.parametrize(
    "page",
    [
        pytest.param(page, id=page.name, marks=NEEDS.get(page.name, []))
        for page in PAGES
        if "```console" in page.read_text("utf-8")
    ],
)
def test_a_page_shows_what_its_commands_print(page, monkeypatch):
    monkeypatch.setenv("HASHBENCH_DATA", str(Path("data").absolute()))
    if page.name == "photographs.md":
        skip_without_the_hub()
    for command, shown in steps(page):
        if command.startswith("cd "):
            monkeypatch.chdir(command.removeprefix("cd "))
            continue
        status, printed = in_terminal(command)
        lines = screen_lines(printed)
        assert status == (2 if "Error: " in shown else 0), printed
        text = "\n".join(lines)
        if command.startswith("hashbench search"):  # Equal shapes are tied, so round-off decides their order.
            text = re.sub(r"\d+", "N", text)
            shown = re.sub(r"\d+", "N", shown)
        assert is_as_shown(text, shown), "\n".join([command, *lines])
        if command.startswith("hashbench"):
            assert not [line for line in lines if len(line) > 80 and str(Path.cwd()) not in line]
    if page.name == "paper.md":
        log = Path("main.log").read_text(errors="replace")
        assert "Overfull" not in log and "undefined" not in log
