import subprocess
import sys
import tracemalloc
from pathlib import Path

import pytest
from helpers import cli, config, write

from hashbench.experiment.config.reading import shipped
from hashbench.experiment.config.schema import load_config
from hashbench.experiment.planning.entries import data_entries, method_entries
from hashbench.experiment.planning.planner import plan_experiment

BASE = "datasets: mfeat\nmethods: pm2h\n"
LAUGHS = "a0: &a0 [x, x]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}]\n" for i in range(60))
MERGES = "a0: &a0 {x: 1}\n" + "".join(f"a{i + 1}: &a{i + 1} {{<<: [*a{i}, *a{i}]}}\n" for i in range(60))


def method(text):
    return f"datasets: mfeat\nmethods: {text}\n"


BAD = [
    ("", "empty"),
    ("# nothing\n", "empty"),
    ("- a\n", "not a mapping"),
    ("datasets: [mfeat\nmethods: x", "broken YAML on line 2"),
    ("datasets:\n\t- mfeat", "Indent with spaces"),
    ("a: !!python/object/apply:os.system [true]", "broken YAML"),
    ("a: !!bool maybe", "broken YAML"),
    ("methods: pm2h", "datasets is missing"),
    (BASE + "seed: 3", "Did you mean 'seeds'"),
    (BASE + "bits: 8\nBits: 16", "'bits' is given twice"),
    (BASE + "bits: 8\nbits: 16", 'line 4: found duplicate key "bits"'),
    (BASE + "pdr: 0.5\nmissing: {Fou: 0.3, KL: 0.3}", "make them sum to 1"),
    (BASE + "pdr: 0.5\nmissing: {Fou: 0.3, KLL: 0.7}", "Choose from: Fou, KL"),
    (BASE + "pdr: 0.5\nmissing: {Fou: 30%, KL: 70%}", "a number from 0 to 1"),
    (BASE + "pdr: 0.5\nmissing: {Fou: 0.5, 1: 0.5}", "two shares"),
    (BASE + "pdr: 0.5\nmissing: Fou+KL", "cannot lose every modality"),
    (BASE + "query_pdr: 0.5", "query_pdr affects no task of this config. It applies to queries of several"),
    (BASE + "pdr: 0.5\ndatabase_pdr: same", "database_pdr affects no task"),
    (BASE + "database: unified\ndatabase_pdr: 0.5", "database_pdr affects no task"),
    (BASE + "database: cross\nquery: Fou\nmissing: KL\ndatabase_pdr: 1", "0 items"),
    (BASE + "query_pdr: 50", "50 is outside 0..1"),
    (BASE + "query_pdr: sane", "or `same`"),
    (BASE + "bits: 0", "bits.0 is 0"),
    (BASE + "bits: 8.5", "bits.0"),
    (BASE + "bits: true", "needs a number"),
    (BASE + "bits: []", "at least 1"),
    (BASE + "bits: 16, 32", "in brackets"),
    (BASE + "pdr: 40", "40 is outside 0..1"),
    (BASE + "pdr: -0.1", "outside 0..1"),
    (BASE + "pdr: .nan", "finite"),
    (BASE + "pdr: 1", "too few complete examples"),
    (BASE + "pdr: 0.998", "Lower `pdr`"),
    (BASE + "seeds: 0", "seeds"),
    (BASE + "seeds: [-1]", "seeds.0"),
    (BASE + "database: both", "'unified', 'cross' or 'heldout'"),
    (BASE + "metrics: precison@10", "Did you mean 'precision@K'"),
    (BASE + "metrics: precision@5000", "Lower K"),
    (BASE + "metrics: percentage@0.2\ndatabase: cross", "Add `heldout`"),
    (BASE + "slurm: {time: 4:00}", "For hours, write 4:00:00"),
    (BASE + "slurm: {time: soon}", "H:MM:SS"),
    (BASE + 'slurm: {partition: "a\\nrm x"}', "slurm.partition"),
    (BASE + "tables: {columns: [bitz]}", "tables.0.columns"),
    (BASE + "tables: {only: {pdr: 0.3}}", "the config has no 0.3"),
    (BASE + "figures: {x: alpha}", "not pdr, bits, train or a swept number"),
    (BASE + "extends: nowhere.yaml", "nowhere.yaml"),
    (BASE + "pdr: 0.9\ntune: true\ntuning: {rows: 50}", "tuning.rows"),
    (method("pm2"), "Did you mean 'pm2h'"),
    (method("[pm2h, PM2H]"), "already taken"),
    (method("{method: cvh, name: chance}"), "already taken"),
    (method("{name: pm2h}"), "`method` is missing"),
    (method("{method: pm2h, alpa: 1}"), "Did you mean 'alpha'"),
    (method("{method: pm2h, alpha: -1}"), "methods.PM2H.alpha is -1"),
    (method("{method: pm2h, alpha: []}"), "at least one value"),
    (method("{method: pm2h, tune: {alpha: [1, x]}}"), "alpha is 'x'"),
    (method("{method: pm2h, alpha: 1, tune: {alpha: [1, 2]}}"), "both set and tuned"),
    (method("{method: pm2h, neighbours: 999}") + "pdr: 0.9", "fewer neighbours"),
    (method("{method: sm2h, atoms: 128, codeset: 10}"), "more than 32"),
    (method("missing.py:Mine"), "missing.py does not exist"),
    ("methods: cvh\ndatasets: mfaet", "Did you mean 'mfeat'"),
    ("methods: cvh\ndatasets: {loader: mfeat, queries: 2000}", "`queries` option"),
    ("methods: cvh\ndatasets: {loader: mfeat, queries: 1.5}", "a whole count"),
    ("methods: cvh\ndatasets: nuswide", "BoW_int.dat"),
]
PAST_LIMITS = [
    (BASE + "seeds: 1000000000000", "100,000"),
    (BASE + "seeds: 100000\nbits: [8, 16]", "limit of 100,000"),
    (method(f"{{method: pm2h, alpha: &r {list(range(1, 999))}, gamma: *r, lambda: *r}}"), "limit of 100,000"),
    (method(f"{{method: pm2h, tune: {{alpha: &r {list(range(1, 999))}, gamma: *r}}}}"), "10,000 points"),
    (method(f"{{method: cmfh, mu: &r {list(range(1, 999))}, tune: {{gamma: *r}}}}"), "100,000"),
    (BASE + "bits: 1000000", "4096"),
    (BASE + "bits: " + "9" * 10_000, "broken YAML"),
    (BASE + "#" * 3_000_000, "larger than"),
    (LAUGHS, "aliases"),
    (MERGES, "aliases"),
    ("a: &a [*a]", "contains itself"),
    ("a: " + "[" * 50_000, "nests over 20 deep"),
    ("a: " + "{b: " * 21 + "}" * 21, "nests over 20 deep"),
    ("- " * 5_000, "nests over 20 deep"),
    ("extends: c.yaml", "cycle"),
]


@pytest.mark.parametrize(("text", "words"), BAD + PAST_LIMITS, ids=[words for _, words in BAD + PAST_LIMITS])
def test_a_bad_config_exits_2_before_any_run(text, words):
    assert words in cli("run", write("c.yaml", text), status=2).stderr
    assert not Path("results").exists()


def test_limits_are_refused_in_little_memory():
    cli("run", config(), "--dry-run")
    for text, _ in PAST_LIMITS:
        tracemalloc.start()
        cli("run", write("c.yaml", text), status=2)
        assert tracemalloc.get_traced_memory()[1] < 50e6
        tracemalloc.stop()


def keys(name, *overrides):
    return set(plan_experiment(*load_config(name, overrides)).recipes)


CLEAN = """datasets: [mfeat]
methods:
  - {method: pm2h, lambda: 0.001, rotate: false}
  - cvh
bits: [8, 10]
seeds: 2
"""


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.upper().encode(),
        CLEAN.replace("\n", "  \n\n").encode(),
        CLEAN.replace("0.001", "1e-3").replace("false", "no").replace("10]", "010, 8]").encode(),
        b"seeds: [1, 0]\nbits: [10, 8]\ndatasets: mfeat\nmethods: [{method: cvh, name: B}, "
        b"{method: pm2h, rotate: False, lambda: [.001]}]",
    ],
)
def test_ways_of_typing_a_config_give_the_same_runs(content):
    Path("typed.yaml").write_bytes(content)
    assert keys("typed.yaml") == keys(write("clean.yaml", CLEAN))


@pytest.mark.parametrize(
    "change",
    [
        "datasets.mfeat.scale=false",
        "datasets.0.queries=0.3",
        "datasets.0.normalize=l2",
        "methods.cvh.fill=zeros",
        "methods.cvh.ridge=1",
        "datasets.0.centre=false",
        "datasets.0.train=500",
        "pdr=0.1",
        "bits=9",
        "seeds=[1]",
        "tune=true",
    ],
)
def test_whatever_can_change_a_code_changes_the_key(change):
    assert not keys(config()) & keys("c.yaml", change)


def test_a_time_stays_a_time():
    assert load_config(write("c.yaml", BASE + "slurm: {time: 1:00:00}"))[1].slurm.time == "1:00:00"


def test_extends_takes_paths_from_the_file_that_gives_them():
    write("base/a.yaml", "extends: pdr\ndatasets: {loader: file, path: x.mat}\nslurm: {cpus: 4}")
    write("own/b.yaml", "extends: ../base/a.yaml\nbits: 8\nslurm: {account: me}")
    name, loaded = load_config("own/b.yaml", ["slurm.time=5", "methods.pm2h.alpha=[1, 2]"])
    assert (name, loaded.bits, len(loaded.seeds)) == ("b", [8], 10)
    assert (loaded.slurm.cpus, loaded.slurm.account, loaded.slurm.time) == (4, "me", "5")
    assert Path(data_entries(loaded)[0].loader.path).resolve() == Path("base/x.mat").resolve()
    assert [variant.params for variant in method_entries(loaded)][:3] == ["alpha=1", "alpha=2", ""]


@pytest.mark.parametrize(
    ("overall", "tuned"),
    [("null", [True, False, False]), ("true", [True, True, False]), ("false", [False] * 3)],
)
def test_who_is_tuned(overall, tuned):
    config(methods=[{"method": "pm2h", "tune": {"alpha": [1, 2]}}, "cvh", {"method": "cmfh", "tune": False}])
    assert [
        bool(entry.grid) for entry in method_entries(load_config("c.yaml", [f"tune={overall}"])[1])
    ] == tuned


@pytest.mark.parametrize(
    "arguments",
    [
        ["--set", "bits"],
        ["--set", "methods.x.alpha=1"],
        ["--set", "bits=["],
        ["--shard", "3/3"],
        ["--wait"],
        ["--jobs", "0"],
    ],
)
def test_bad_options_exit_2(arguments):
    assert arguments[0] in cli("run", config(), *arguments, status=2).stderr


def test_list_shows_every_kind_of_thing():
    text = cli("list").stdout
    assert all(word in text for word in ["kpm2h", "lambda=0.1", "mirflickr25k", "map@K", *shipped()])


def test_dry_run_gives_counts_and_memory_and_writes_nothing():
    text = cli("run", "pdr", "--dry-run").stdout
    assert (
        "300 runs, 0 stored" in text
        and " GB " in text
        and "Time: very roughly" in text
        and not list(Path().iterdir())
    )


def test_help_imports_nothing_heavy():
    code = "import sys, hashbench.cli.main; print(sorted({'numpy', 'pydantic', 'yaml'} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
