"""A config that is wrong or too large is refused before any run."""

import tracemalloc
from pathlib import Path

import pytest
from helpers import cli, config, write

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
    (BASE + "pdr: 0.5\nmissing: {Fou: 0.3, KL: 0.3}", "must sum to 1"),
    (BASE + "pdr: 0.5\nmissing: {Fou: 0.3, KLL: 0.7}", "Choose from: Fou, KL"),
    (BASE + "pdr: 0.5\nmissing: {Fou: 30%, KL: 70%}", "a number from 0 to 1"),
    (BASE + "pdr: 0.5\nmissing: {Fou: 0.5, 1: 0.5}", "two shares"),
    (BASE + "pdr: 0.5\nmissing: Fou+KL", "cannot lose every modality"),
    (
        BASE + "query_pdr: 0.5",
        "`query_pdr` has no effect in this config. It applies only to queries of several",
    ),
    (BASE + "pdr: 0.5\ndatabase_pdr: same", "`database_pdr` has no effect"),
    (BASE + "database: unified\ndatabase_pdr: 0.5", "`database_pdr` has no effect"),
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
    (BASE + "metrics: precision@5000", "Lower the number after the @"),
    (BASE + "metrics: percentage@0.2\ndatabase: cross", "Add `heldout`"),
    (BASE + "slurm: {time: 4:00}", "For hours, write 4:00:00"),
    (BASE + "slurm: {time: soon}", "H:MM:SS"),
    (BASE + 'slurm: {partition: "a\\nrm x"}', "slurm.partition"),
    (BASE + "tables: {columns: [bitz]}", "tables.0.columns"),
    (BASE + "tables: {only: {pdr: 0.3}}", "the config has no 0.3"),
    (
        "datasets: mfeat\nmethods: [cvh, {method: scm, only: {bits: 8}}]\nbits: [8, 16]\ntables: "
        "{only: {method: scm, bits: 16}}",
        "no place in common",
    ),
    (BASE + "figures: {x: alpha}", "neither an axis of numbers nor a swept number"),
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
    (method("{method: sm2h, atoms: 128, codeset: 10}"), "the code length is 32 bits"),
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
    (
        method(f"{{method: pm2h, tune: {{alpha: &r {list(range(1, 999))}, gamma: *r}}}}"),
        "10,000 combinations",
    ),
    (method(f"{{method: cmfh, mu: &r {list(range(1, 999))}, tune: {{gamma: *r}}}}"), "100,000"),
    (BASE + "bits: 1000000", "4096"),
    (BASE + "bits: " + "9" * 10_000, "broken YAML"),
    (BASE + "#" * 3_000_000, "larger than"),
    (LAUGHS, "aliases"),
    (MERGES, "aliases"),
    ("a: &a [*a]", "contains itself"),
    ("a: " + "[" * 50_000, "nests over 20 levels deep"),
    ("a: " + "{b: " * 21 + "}" * 21, "nests over 20 levels deep"),
    ("- " * 5_000, "nests over 20 levels deep"),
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


BIB = """@string{tip = "IEEE TIP"}
% @article{old, title={Gone}}
@article{me2027, author={{The Authors}}, title={A {T}itle, with an @ sign}, journal=tip, year=2027}
@misc{them, author={{Another Group}}, title={Theirs}, year=2020}
@misc{unused, title={Unused}}
"""


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"methods": {"method": "cvh", "per_dataset": {"wiki": {"ridge": 1}}}}, "no data set 'wiki'"),
        ({"methods": {"method": "cvh", "per_dataset": {"mfeat": {"ridg": 1}}}}, "Did you mean 'ridge'"),
        (
            {"methods": {"method": "cvh", "per_dataset": {"mfeat": {"ridge": -1}}}},
            "per_dataset.mfeat.ridge is -1",
        ),
        (
            {"methods": {"method": "cvh", "per_dataset": {"mfeat": {"ridge": [1, 2]}}}},
            "cannot also have a list of values",
        ),
        ({"methods": {"method": "cvh", "per_dataset": {"ridge": 1}}}, "per_dataset: {wiki: {alpha: 2}}"),
        ({"methods": {"method": "cvh", "cite": "me2028"}, "bibliography": "my.bib"}, "Did you mean 'me2027'"),
        ({"bibliography": "none.bib"}, "none.bib is no file"),
        ({"rename": {"pdr": {0.5: "Half"}}}, "the config has no 0.5"),
        ({"rename": {"pdrs": {0: "None"}}}, "Did you mean 'pdr'"),
        ({"rename": {"pdr": {0: "$x^{2$"}}}, "Close every {"),
        ({"tables": {"columns": "metric", "average": True}}, "would mix metrics"),
        ({"figures": {"x": "pdr", "ylim": [1, 0]}}, "lower limit comes first"),
        ({"figures": {"x": "pdr", "lines": "pdr"}}, "two places"),
        ({"figures": {"x": "pdr", "yscale": "log", "ylim": [0, 1]}}, "cannot begin at 0"),
    ],
)
def test_a_bad_key_or_value_gets_its_remedy(keys, words):
    write("my.bib", BIB)
    assert words in cli("run", config(**keys), status=2).stderr
