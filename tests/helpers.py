import csv
import json
import os
import re
import shutil
import subprocess
import sys
import textwrap
import time
from importlib.util import find_spec
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
from click.testing import CliRunner

from hashbench.cli.main import main
from hashbench.data.dataset import assemble
from hashbench.data.labels import label_matrices
from hashbench.data.modalities import Modalities
from hashbench.experiment.config.reading import locate
from hashbench.experiment.config.schema import load_config
from hashbench.experiment.methods.registry import METHODS
from hashbench.experiment.planning.entries import data_entries, method_entries
from hashbench.experiment.planning.planner import make_plan
from hashbench.experiment.protocol.scoring import score_hasher
from hashbench.experiment.protocol.tasks import Database, Task
from hashbench.experiment.protocol.trial import Setting
from hashbench.experiment.running import local
from hashbench.experiment.running.jobs import make_jobs

ROOT = Path(__file__).parent.parent
KINDS = "fits", "scores", "codes", "models"
COMMAND = str(Path(sys.executable).with_name("hashbench"))
REAL = Path(os.environ.get("HASHBENCH_TEST_DATA") or ROOT.parent / "shared/data").absolute()


def real(name):
    if not (REAL / name).exists():
        pytest.skip(f"needs the real data file {name} under HASHBENCH_TEST_DATA")
    return REAL / name


def cli(*arguments, status=0):
    """The command with its runs in this process, which saves starting workers. `start` has real ones."""

    def in_this_process(executor, phases, workers, threads, on_step_end, on_progress):
        for step in (step for phase in phases for batch in phase for step in batch):
            executor.carry_out(step)
            on_step_end(step)

    with mock.patch.object(local, "run_phases", in_this_process):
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
    return write(
        name, json.dumps({"datasets": "mfeat", "methods": "cvh", "bits": 8, "seeds": 1, "figures": []} | keys)
    )


def rows(path, **wanted):
    with open(path, encoding="utf-8", newline="") as file:
        return [row for row in csv.DictReader(file) if all(row[k] == str(v) for k, v in wanted.items())]


def means(folder, **wanted):
    found = rows(Path(folder, "summary.csv"), **wanted)
    assert found, f"no row of summary.csv has {wanted}"
    return np.array([float(row["mean"]) for row in found])


def stored(folder, *kinds):
    """The content of the files that hold fits, scores, codes and models."""
    paths = [path for kind in kinds or KINDS for path in Path(folder, kind).glob("*-*-*")]
    return {str(path.relative_to(folder)): path.read_bytes() for path in paths}


def naming(folder, *words):
    """The files under a folder that hold any of these words."""
    pattern = re.compile("|".join(rf"(?<![\w+/]){re.escape(word)}\b" for word in words).encode())
    return [
        path
        for path in Path(folder).rglob("*")
        if path.is_file() and path.suffix not in (".png", ".pdf") and pattern.search(path.read_bytes())
    ]


def own_data(views, classes, **options):
    """The entry of a file that holds these as A, B, ... and Y."""
    names = list("ABCDE"[: len(views)])
    np.savez("d.npz", **dict(zip(names, views, strict=True)), Y=classes)
    return {"loader": "file", "path": "d.npz", "views": names, "labels": "Y"} | options


def loaded(**entry):
    """The data set of a config's `file` entry."""
    _, read = load_config(config(datasets={"loader": "file"} | entry))
    (loader,) = data_entries(read).values()
    return loader.load()


def planned(name, *overrides):
    """The plan of a config, and its jobs."""
    _, read = load_config(name, overrides)
    loaders = data_entries(read)
    variants = method_entries(read)
    plan = make_plan(locate(name), read, loaders, variants)
    return plan, list(make_jobs(plan, loaders, variants).values())


def said(result):
    """All that a command printed, on one line."""
    return " ".join(result.output.split())


def reported(folder):
    """The words of a folder's report, on one line and without Markdown's escapes."""
    return " ".join(Path(folder, "report.md").read_text("utf-8").replace("\\", "").split())


def separated(size, classes, widths, distance, seed=0):
    """Views that are independent within a class."""
    rng, y = np.random.default_rng(seed), np.arange(size) % classes
    return [distance * rng.normal(size=(classes, d))[y] + rng.normal(size=(size, d)) for d in widths], y


def python(script):
    return subprocess.run([sys.executable, "-c", script], check=True, capture_output=True, text=True).stdout


def example(page, name):
    """The code block of a page under docs/ whose first lines name this file."""
    blocks = re.findall(r"```\w*\n(.*?)```", (ROOT / "docs" / page).read_text("utf-8"), re.S)
    (block,) = [block for block in blocks if {f"# {name}", f"% {name}"} & set(block.splitlines()[:2])]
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


def tagged(density, size=300):
    """A dense view, and 0/1 tags of about this density."""
    (images, hidden), classes = clusters(size, (12, 60))
    return [images, (hidden > np.quantile(hidden, 1 - density)).astype(np.float32)], classes


def dataset(views, classes):
    return assemble(
        [(f"view {t}", X.copy()) for t, X in enumerate(views)], label_matrices(("classes", classes))[0]
    )


def trial(pdr=0.4, data=None, scale=True, **shape):
    return Setting(0.2, 0, pdr, scale=scale).trial(data or dataset(*clusters(**shape)))


def scored(split, hasher, *databases):
    """mAP and its chance level, by database and query."""
    count = len(split.dataset.views)
    tasks = {task(str(t + 1), name, count): (name, str(t + 1)) for name in databases for t in range(count)}
    results = score_hasher(split, hasher, list(tasks), ["map"])
    return {tasks[one]: (scores.values["map"], scores.chance["map"]) for one, scores in results.items()}


def task(query, database, count=2):
    names = "ABCDE"[:count]
    return Task(Modalities.named(query, names), Database.named(database, names), count)


needs_torch = pytest.mark.skipif(not find_spec("torch"), reason="needs PyTorch")
_QUICK = {
    "plh": {"steps": 30},
    "lssh": {"atoms": 32, "rounds": 4},
    "ucch": {"width": 32, "epochs": 6, "negatives": 32, "batch": 64, "step": 0.01},
    "djsrh": {"width": 32, "epochs": 6, "image_step": 0.1, "text_step": 0.1},
    "nch": {"width": 32, "teacher_epochs": 5, "epochs": 25, "step": 0.01},
    "gcimh": {"width": 32, "epochs": 15, "label_steps": 10},
    "cich": {
        "width": 32,
        "features": 64,
        "epochs": 4,
        "image_step": 0.003,
        "text_step": 0.01,
        "prediction": 1,
        "quantisation": 1,
    },
    "egich": {"width": 128, "epochs": 16, "batch": 16},
    "dcmh": {"width": 64, "epochs": 25, "batch": 40, "step": 0.15},
}
BUILT_IN = [
    pytest.param(
        kind(**_QUICK.get(name, {})), id=name, marks=[needs_torch] if "device" in kind.model_fields else []
    )
    for name, kind in METHODS.items()
    if name != "shared-itq"
]
"""Every method that takes views in different spaces, with the slowest cut down."""
AT_DEFAULTS = [
    pytest.param(kind(width=128), id=name, marks=needs_torch)
    if "device" in kind.model_fields
    else pytest.param(kind(), id=name)
    for name, kind in METHODS.items()
    if name != "shared-itq"
]
"""Every method as a config gets it by its name, but with narrow networks."""
slow = pytest.mark.skipif(not os.environ.get("HASHBENCH_TEST_SLOW"), reason="slow: set HASHBENCH_TEST_SLOW=1")
in_ci = pytest.mark.in_ci
"""This marks a slow test that CI runs, through `make test-slow`."""
