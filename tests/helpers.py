import csv
import json
import os
import re
import shutil
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from hashbench.cli.main import main
from hashbench.data.dataset import assemble
from hashbench.data.labels import label_matrices
from hashbench.data.split import draw_split
from hashbench.experiment.protocol.trial import Trial

ROOT = Path(__file__).parent.parent
COMMAND = str(Path(sys.executable).with_name("hashbench"))
REAL = Path(os.environ.get("HASHBENCH_TEST_DATA") or ROOT.parent / "shared/data").absolute()


def real(name):
    if not (REAL / name).exists():
        pytest.skip(f"needs the real data file {name} under HASHBENCH_TEST_DATA")
    return REAL / name


def cli(*arguments, status=0):
    """The command, in this process. Its workers are real processes."""
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def start(*arguments, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | options
    return subprocess.Popen([COMMAND, *map(str, arguments)], **options)


def finish(process, status=0):
    out, err = process.communicate(timeout=300)
    assert process.returncode == status, err
    assert "Traceback" not in err
    return out, err


def until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(textwrap.dedent(text), "utf-8")
    return name


def config(name="c.yaml", **keys):
    return write(name, json.dumps({"datasets": "mfeat", "methods": "cvh", "bits": 8, "seeds": 1} | keys))


def rows(path, **wanted):
    with open(path, encoding="utf-8", newline="") as file:
        return [row for row in csv.DictReader(file) if all(row[k] == str(v) for k, v in wanted.items())]


def means(folder, **wanted):
    return np.array([float(row["mean"]) for row in rows(Path(folder, "summary.csv"), **wanted)])


def stored(folder):
    return {path.name: path.read_bytes() for path in Path(folder).glob("runs/*.json")}


def example(page, name):
    """The code block of a page under docs/ whose first lines name this file."""
    blocks = re.findall(r"```\w*\n(.*?)```", (ROOT / "docs" / page).read_text("utf-8"), re.S)
    (block,) = [block for block in blocks if f"# {name}" in block.splitlines()[:2]]
    return write(name, block)


def pdflatex(folder):
    """The text of all of a folder's tables, set in a plain article."""
    if not (shutil.which("pdflatex") and shutil.which("pdftotext")):
        pytest.skip("needs pdflatex and pdftotext")
    inputs = "".join(rf"\input{{{path}}}\clearpage" for path in sorted(Path(folder).glob("*.tex")))
    write(
        "paper.tex",
        rf"\documentclass{{article}}\usepackage{{booktabs}}\begin{{document}}{inputs}\end{{document}}",
    )
    command = ["pdflatex", "-interaction=nonstopmode", "-no-shell-escape", "paper.tex"]
    log = subprocess.run(command, capture_output=True, text=True, errors="replace")
    assert log.returncode == 0 and "Overfull" not in log.stdout, log.stdout
    return subprocess.run(["pdftotext", "-layout", "paper.pdf", "-"], capture_output=True, text=True).stdout


def clusters(size=200, widths=(12, 9), seed=0):
    """Two noisy views of four classes."""
    rng = np.random.default_rng(seed)
    classes = np.arange(size) % 4
    z = 2 * rng.normal(size=(4, 5))[classes] + rng.normal(size=(size, 5))
    views = [z @ rng.normal(size=(5, width)) + rng.normal(size=(size, width)) for width in widths]
    return [view.astype(np.float32) for view in views], classes


def dataset(views, classes):
    return assemble([("first", views[0]), ("second", views[1])], label_matrices(("classes", classes))[0])


def trial(pdr=0.4, **shape):
    data = dataset(*clusters(**shape))
    return Trial(data, draw_split(data, 0.2, 0, pdr), scale=True)
