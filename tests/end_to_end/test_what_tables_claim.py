"""Tables and figures claim no more than was measured."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from helpers import ROOT, cli, config, means, own_data, reported, rows, separated, write

COLLAPSING = """
    import numpy as np
    from hashbench.baselines import CVH
    from hashbench.hashing import linear_model

    class Mine(CVH):
        weight: float = 1.0

        def fit(self, train, bits, seed):
            if self.weight > 1:
                return super().fit(train, bits, seed)
            projections = [np.zeros((X.shape[1], bits)) for X in train.views]
            return linear_model(np.zeros((train.size, bits)), projections)
"""


def test_the_best_possible_score_is_shown_where_it_is_below_1():
    views, classes = separated(600, 4, (12, 8), distance=5)
    data = own_data(views, classes, queries={"last": 120})
    cli("run", config(datasets=data, methods="cca-itq", database=["heldout", "cross"]), "--out", "o")
    assert "Perfect & 0.300 & 0.300 & 1.000 & 1.000" in Path("o/table-heldout.tex").read_text()
    assert "Perfect" not in Path("o/table-cross.tex").read_text()
    summary = rows("o/summary.csv", database="heldout", metric="precision@100")
    assert all(list(row.items())[18] == ("perfect", "0.3") for row in summary)
    assert {row["method"] for row in summary} == {"CCA-ITQ", "Chance"}


def test_a_figure_states_the_best_possible_score():
    cli("run", config(pdr=[0, 0.5], figures={"x": "pdr"}, metrics="precision@100"), "--out", "o")
    assert "The best possible Precision@100 is 0.4" in Path("o/report.md").read_text()


def test_the_note_of_a_heldout_table_names_the_partner():
    cli("run", config(), "--out", "o")
    assert "one of which is its own paired item" in reported("o")
    cli("run", config(database="cross"), "--out", "o")
    assert "own paired item" not in reported("o")


def test_pure_noise_on_a_fixed_split_earns_few_stars():
    entries = []
    for number in range(6):
        rng = np.random.default_rng(number)
        np.savez(
            f"{number}.npz",
            A=rng.normal(size=(600, 4)),
            B=rng.normal(size=(600, 4)),
            Y=rng.integers(4, size=600),
        )
        entry = {"loader": "file", "path": f"{number}.npz", "views": ["A", "B"], "labels": "Y"}
        entries.append(entry | {"queries": {"last": 200}})
    cli(
        "run",
        config(datasets=entries, methods=["cca-itq", "cvh"], seeds=6, metrics="precision@100"),
        "--out",
        "o",
    )
    tests = rows("o/tests.csv")
    assert len(tests) == 12 and sum(float(test["p_holm"]) <= 0.05 for test in tests) <= 2


def test_scores_that_were_stored_without_blocks_get_no_star():
    shutil.copytree(ROOT / "tests/stored/format-1", "o", ignore=shutil.ignore_patterns("*.csv", "*.tex"))
    result = cli("report", "o")
    assert "*" not in result.stdout and "Run the config again to get both" in result.stderr
    assert {test["p"] for test in rows("o/tests.csv")} == {""}


@pytest.mark.parametrize("shares", [[0, 0.9], [0.5, 0.9], 0.9])
@pytest.mark.parametrize("tables", [None, {"columns": "query"}])
def test_a_share_that_cannot_affect_a_table_is_not_shown_in_it(shares, tables):
    config(database=["heldout", "cross"], database_pdr=shares, metrics="map", tables=tables)
    cli("run", "c.yaml", "--out", "o")
    (heldout,) = Path("o").glob("*heldout*.tex")
    assert "PDR 0.9" not in heldout.read_text() and "& 0.9 " not in heldout.read_text()
    assert any("0.9" in path.read_text() for path in Path("o").glob("*cross*.tex"))


def test_a_query_of_one_modality_has_no_column_for_a_query_pdr():
    config(query=[1, "1+2"], query_pdr=[0, 0.5], metrics="map", tables={"columns": ["query", "query_pdr"]})
    cli("run", "c.yaml", "--out", "o")
    assert r"Query PDR & 0 & 0 & 0.5 \\" in Path("o/table.tex").read_text()


def test_a_quoted_score_is_shown_under_heldout_only_if_its_file_says_so():
    write("q.csv", "dataset,bits,query,metric,value\nmfeat,8,1,map,0.912\n")
    config(methods=["cvh", {"method": "quoted", "name": "Rival", "scores": "q.csv"}], metrics="map")
    assert "Add a `database` column" in cli("run", "c.yaml", status=2).stderr
    assert "0.912" in cli("run", "c.yaml", "--set", "database=cross").stdout
    write("q.csv", "dataset,bits,query,metric,value,database\nmfeat,8,1,map,0.912,heldout\n")
    assert "0.912" in cli("run", "c.yaml").stdout


@pytest.mark.parametrize("figure", [{"x": "weight"}, {"kind": "heatmap"}, {"kind": "pr"}])
def test_collapsed_codes_are_marked_in_every_kind_of_figure(figure):
    write("mine.py", COLLAPSING)
    for weights, is_marked in ([1, 2], True), ([2, 3], False):
        method = {"method": "mine.py:Mine", "weight": weights, "ridge": [0.1, 1]}
        cli("run", config(methods=method, query=1, metrics="map", tables=[], figures=figure), "--out", "o")
        assert (
            "A cross marks a point at which the codes collapsed" in Path("o/report.md").read_text()
        ) == is_marked


def test_a_method_that_only_builds_on_a_paper_is_not_cited_as_that_papers():
    methods = [{"method": "plh", "steps": 5}, "cvh"]
    cli("run", config(methods=methods, section=True), "--out", "o")
    section = " ".join(Path("o/section/section.tex").read_text().split())
    assert r"PLH (after~\cite{sablayrolles2017how})" in section and r"CVH~\cite{" in section


def test_unseen_classes_with_curves_give_a_report():
    classes = np.repeat(np.arange(8), np.arange(8) * 40 + 60)
    rng = np.random.default_rng(0)
    views = [2 * rng.normal(size=(8, d))[classes] + rng.normal(size=(len(classes), d)) for d in (12, 10)]
    config(
        datasets=own_data(views, classes, unseen=3), seeds=4, metrics="precision@10", curves=["pr", "topn"]
    )
    cli("run", "c.yaml", "--out", "o", "--set", "figures={kind: pr}")
    curve = rows("o/curves.csv", method="CVH", query=1, curve="pr")
    assert float(curve[-1]["x"]) == pytest.approx(1)
    (at_ten,) = [float(point["y"]) for point in curve if point["at"] == "10"]
    assert at_ten == pytest.approx(means("o", method="CVH", query=1)[0])
