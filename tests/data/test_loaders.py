import http.server
import os
import shutil
import threading
from collections import Counter
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import trees
from helpers import cli, config, pdflatex, real, rows, slow, write
from scipy.sparse import issparse

from hashbench.data.files.formats.lines import read_flags, read_names
from hashbench.data.loaders.catalog import LOADERS
from hashbench.data.loaders.downloads import Folder
from hashbench.data.loaders.info import chance_precision
from hashbench.data.loaders.mirflickr import _LABEL_FILES, MirFlickr, MirFlickrFeatures
from hashbench.data.loaders.nuswide import NusWideFeatures

MAKERS = {"nuswide": trees.nuswide, "mirflickr25k": trees.mirflickr}


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HASHBENCH_DATA", str(tmp_path / "data"))
    monkeypatch.setenv("HASHBENCH_CACHE", str(tmp_path / "cache"))
    return tmp_path / "data"


def files(folder):
    return [path for path in sorted(folder.rglob("*")) if path.is_file()]


def test_nuswide_keeps_well_tagged_images_and_the_commonest_tags(home):
    words, tags, labels = trees.nuswide(home / "nuswide")
    keep = np.array([len(own) >= 10 for own in tags])
    counts = Counter(tag for own in tags for tag in own)
    commonest = sorted(counts, key=lambda tag: (-counts[tag], tag))[:150]
    data = NusWideFeatures(tags=150).load()
    assert np.array_equal(data.views[0], words[keep]) and np.array_equal(data.labels, labels[keep])
    assert issparse(data.views[1]) and data.facts.paper is None
    assert np.array_equal(
        data.views[1].toarray(), np.array([[tag in own for tag in commonest] for own in tags])[keep]
    )
    top = labels[:, np.argsort(-labels.sum(axis=0), kind="stable")[:10]]
    assert np.array_equal(NusWideFeatures(min_tags=0, concepts=10).load().labels, top[top.any(axis=1)])


def test_mirflickr_reads_features_and_either_set_of_labels(home):
    views, labels = trees.mirflickr(home / "mirflickr25k")
    data = MirFlickrFeatures().load()
    assert all(map(np.allclose, data.views, views)) and np.array_equal(data.labels, labels)
    assert np.array_equal(MirFlickrFeatures(labels=24).load().labels, labels[:, :24])
    assert len(MirFlickrFeatures(drop_unlabelled=True).load()) == labels.any(axis=1).sum() < 60


@pytest.mark.parametrize("name", MAKERS)
@pytest.mark.parametrize(
    "retype",
    [
        lambda text: b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n"),
        lambda text: text.replace(b"\n", b", \n") + b"\n \n",
        lambda text: text.replace(b" ", b"\t").replace(b"\n", b"\n\n").rstrip(),
        lambda text: text.replace(b",", b";").upper(),
    ],
)
def test_ways_of_saving_the_files_change_nothing(home, name, retype):
    MAKERS[name](home / name)
    clean = LOADERS[name].model_validate({}).load().digest
    for path in files(home / name):
        path.write_bytes(retype(path.read_bytes()))
    trees.zip_up(home / name, "all.zip", files(home / name))
    assert LOADERS[name].model_validate({}).load().digest == clean


def on_line(number, change):
    return lambda lines: [change(line) if n == number else line for n, line in enumerate(lines, 1)]


@pytest.mark.parametrize(
    ("name", "file", "spoil", "words"),
    [
        ("nuswide", "BoW_int.dat", on_line(7, lambda line: line[2:]), "line 7: expected 500 numbers"),
        ("nuswide", "BoW_int.dat", on_line(7, lambda line: b"x" + line), "line 7"),
        ("nuswide", "BoW_int.dat", on_line(9, lambda line: b"inf" + line[1:]), "line 9"),
        ("nuswide", "BoW_int.dat", lambda lines: lines[:30], "has 30 rows"),
        ("nuswide", "BoW_int.dat", lambda lines: lines * 2, "has 120 rows"),
        ("nuswide", "All_Tags.txt", lambda lines: lines[:30], "has 30"),
        ("nuswide", "Labels_c5.txt", on_line(3, lambda line: b"-1130179"), "line 3"),
        ("nuswide", "Labels_c5.txt", lambda lines: [], "has 0 rows"),
        ("nuswide", "Concepts81.txt", lambda lines: lines[:40], "40 concepts"),
        ("mirflickr25k", "mirflickr_sift_100.txt", on_line(105, lambda line: b"1," + line), "line 105"),
        ("mirflickr25k", "mirflickr_sift_100.txt", on_line(103, lambda line: line[8:]), "line 103"),
        ("mirflickr25k", "mirflickr_sift_100.txt", lambda lines: lines[:50], "@data"),
        ("mirflickr25k", "mirflickr_GIST.txt", lambda lines: lines[:-3], "has 57 rows"),
        ("mirflickr25k", "sky.txt", lambda lines: [], "lists no image"),
        ("mirflickr25k", "sky.txt", on_line(1, lambda line: b"0"), "line 1"),
    ],
)
def test_a_faulty_file_is_named_with_its_line(home, name, file, spoil, words):
    MAKERS[name](home / name)
    LOADERS[name].model_validate({}).load()
    (path,) = (home / name).rglob(file)
    path.write_bytes(b"\n".join(spoil(path.read_bytes().splitlines())))
    message = cli("run", config(datasets=name), status=2).stderr
    assert file in message and words in message


def test_a_short_tag_list_and_a_subset_of_concepts_are_named(home):
    trees.nuswide(home / "nuswide")
    result = cli(
        "run",
        config(datasets={"loader": "nuswide", "concepts": 21, "tags": 50, "min_tags": 0}, metrics="map"),
        "--out",
        "o",
    )
    assert "lists 2,100 tags, not the official 5,018" in result.stderr
    assert "the 21 commonest concepts" in Path("o/table.tex").read_text()


def test_two_different_files_of_one_name_are_both_named(home):
    trees.mirflickr(home / "mirflickr25k")
    write(home / "mirflickr25k/copy/sky.txt", (home / "mirflickr25k/sky.txt").read_text())
    MirFlickrFeatures().load()
    write(home / "mirflickr25k/copy/sky.txt", "1\n")
    message = cli("data", "info", "mirflickr25k", status=2).stderr
    assert "mirflickr25k/sky.txt" in message and "copy/sky.txt" in message


def test_the_cache_is_used_and_is_rebuilt_when_damaged(home, monkeypatch):
    trees.nuswide(home / "nuswide")
    before, clean = files(home), NusWideFeatures().load().digest
    with monkeypatch.context() as patch:
        patch.setattr(NusWideFeatures, "parse", None)
        assert NusWideFeatures().load().digest == clean
    (cached,) = Path("cache").iterdir()
    content = cached.read_bytes()
    for damaged in content[:3000], content[:30_000] + b"\x55" * 64 + content[30_064:]:
        cached.write_bytes(damaged)
        assert NusWideFeatures().load().digest == clean and cached.read_bytes() != damaged
    assert files(home) == before


def test_info_says_what_is_found_and_what_is_missing(home):
    _, _, labels = trees.nuswide(home / "nuswide")
    assert chance_precision(labels) == pytest.approx((labels @ labels.T).mean())
    assert "Chance precision" in cli("data", "info", "NUSWIDE").stdout
    (home / "nuswide/deep/er/BoW_int.dat").unlink()
    result = cli("data", "info", "nuswide", status=2)
    assert "found    Concepts81.txt" in result.stdout and "missing  BoW_int.dat" in result.stdout
    assert "unrar" in cli("data", "fetch", "nuswide", status=2).stderr


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    (tmp_path / "served").mkdir()
    handler = partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path / "served")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_fetch_keeps_only_whole_files_and_goes_on_where_it_stopped(home, mirror):
    served, fetch = Path("served").absolute(), ["data", "fetch", "mirflickr25k", "--mirror", mirror]
    assert "404" in cli(*fetch, status=2).stderr
    trees.mirflickr(served)
    for item in MirFlickr.downloads:
        trees.zip_up(served, item.name, [served / name for name in item.holds])
    last = served / MirFlickr.downloads[-1].name
    whole = last.read_bytes()
    last.write_bytes(whole[:1000])
    assert "not kept" in cli(*fetch, status=2).stderr and len(files(home)) == 2
    last.write_bytes(whole)
    assert cli(*fetch).stdout.count("Downloading") == 1
    assert len(MirFlickrFeatures().load()) == 60


def test_fetch_tries_a_busy_server_again_and_gives_up_on_a_silent_one(home, mirror, monkeypatch):
    answers, release = [503, 503, None], threading.Event()

    def respond(handler):
        status = answers.pop(0)
        handler.send_error(status) if status else release.wait(30)

    monkeypatch.setattr(http.server.SimpleHTTPRequestHandler, "do_GET", respond)
    monkeypatch.setattr("hashbench.data.loaders.fetch._PAUSES", (0, 0, 0))
    monkeypatch.setattr("hashbench.data.loaders.fetch._TIMEOUT", 1)
    message = cli("data", "fetch", "wiki", "--mirror", mirror, status=2).stderr
    release.set()
    assert "timed out" in message and not answers and not files(home)


def test_fetch_checks_wikis_digests(home, mirror):
    write("served/raw_features.mat", "<html>")
    assert "not kept" in cli("data", "fetch", "wiki", "--mirror", mirror, status=2).stderr
    shutil.copytree(real("wiki"), "served", dirs_exist_ok=True, copy_function=shutil.copyfile)
    cli("data", "fetch", "wiki", "--mirror", mirror)
    assert "2,866, of which 693" in cli("data", "info", "wiki").stdout


def test_the_real_labels_have_their_known_counts(monkeypatch):
    monkeypatch.setenv("HASHBENCH_DATA", str(real("nuswide").parent))
    folder = Folder("nuswide")
    concepts = read_names(folder.find("Concepts81.txt"))
    labels = np.column_stack([read_flags(folder.find(f"Labels_{name}.txt")) for name in concepts])
    assert (*labels.shape, labels.sum(), (~labels.any(axis=1)).sum()) == (269_648, 81, 503_848, 60_301)
    commonest = np.argsort(-labels.sum(axis=0))
    assert [labels[:, commonest[:n]].any(axis=1).sum() for n in (10, 21)] == [186_577, 195_834]
    flickr = np.load(real("mirflickr25k/labels38.npz"))
    assert {f"{name}.txt" for name in flickr["names"]} == set(_LABEL_FILES)
    assert chance_precision(flickr["labels"] > 0) == pytest.approx(0.540, abs=5e-4)


@pytest.mark.parametrize("name", ["table1", "table2", pytest.param("figure1", marks=slow), "sensitivity"])
def test_paper_configs_run_on_stand_ins_and_say_so(home, name):
    for loader, make in MAKERS.items():
        make(home / loader, size=250)
        write(home / loader / "expected.json", "{}")
    assert "`queries` option" in cli("run", name, status=2).stderr
    small = [
        "datasets.mirflickr25k.queries=50",
        "datasets.nuswide.tags=200",
        "seeds=1",
        "tune=false",
        "figures=[]",
    ]
    cli("run", name, "--out", "o", *(word for item in small for word in ("--set", item)))
    assert {row["dataset"] for row in rows("o/runs.csv")} == set(MAKERS)
    assert not [file for file in os.listdir("o") if file.startswith("comparison")]
    assert pdflatex("o").count("SYNTHETIC") == len(list(Path("o").glob("*.tex"))) > 0
