"""What captions, headings and the summary say about a table or a figure."""

import re
from pathlib import Path

import pytest
from helpers import cli, config, means, reported

from hashbench.report.document import Block, Cell, Row
from hashbench.report.findings import leaders

SMALL = {"loader": "mfeat", "train": 200, "queries": 100}


def section_text():
    return " ".join(Path("o/section/section.tex").read_text().split())


def test_each_table_and_figure_says_what_it_studies():
    methods = [
        "cvh",
        {"method": "cmfh", "name": "Ours", "ours": True},
        {"method": "cmfh", "name": "w/o text", "lambda": 0.99, "ablation": True},
        {"method": "cmfh", "name": "Swept", "mu": [1, 100], "ablation": True},
    ]
    tables = [
        {"name": "main", "columns": ["query", "pdr"], "only": {"method": ["CVH", "Ours"]}},
        {"name": "parts", "only": {"method": ["Ours", "w/o text"], "pdr": 0.5}},
    ]
    figures = {"x": "mu", "lines": "query", "only": {"pdr": 0.5}}
    keys = {"pdr": [0, 0.5], "metrics": "map", "section": True}
    cli("run", config(datasets=SMALL, methods=methods, tables=tables, figures=figures, **keys), "--out", "o")

    section = section_text()
    main, parts, figure = re.findall(r"\\caption\{(.*?)\} \\label", section)
    assert "compares the methods by mAP on Digits as the partial data ratio (PDR) varies" in main
    assert (
        "ablation study, which compares Ours with its variant ``w/o text''" in parts
        and "(PDR) is 0.5" in parts
    )
    assert "the sensitivity of Ours to its parameter mu" in figure
    assert "We study the sensitivity of Ours to its parameter mu." in section and "Swept" not in section
    headings = re.findall(r"<h3.*?>(.*?)</h3>", Path("o/report.html").read_text("utf-8"))
    assert headings == [
        "Table 1. Effect of the partial data ratio (PDR)",
        "Table 2. Ablation study",
        "Figure 1. Sensitivity of Ours to its parameter mu",
    ]


def test_a_sweep_with_other_parameters_is_not_taken_for_the_plain_method():
    methods = ["cmfh", {"method": "cmfh", "name": "CMFH text", "lambda": 0.01, "mu": [1, 100]}]
    cli(
        "run", config(datasets=SMALL, methods=methods, tables={"only": {"method": "CMFH text"}}), "--out", "o"
    )
    assert "the sensitivity of CMFH text to its parameter mu" in reported("o")


def test_the_summary_says_what_was_run_and_what_came_out():
    keys = {"methods": ["cvh", "cca-itq"], "bits": [16, 32], "database": ["heldout", "cross"]}
    cli("run", config(datasets=SMALL, metrics="map", **keys), "--out", "o")
    text = reported("o")
    best = means("o", method="CCA-ITQ", database="heldout").max()
    chance = means("o", method="Chance", database="heldout")[0]
    assert "runs CVH and CCA-ITQ on Digits" in text and "has 4 runs" in text
    assert "CCA-ITQ has the best score in all 4 comparisons." in text
    assert f"is {best:.3f}, by CCA-ITQ, where a random ranking scores {chance:.3f}" in text
    assert "Effect of the code length: held-out database" in text and "length: cross database" in text


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        (
            "b*b.",
            "..b",
            "A has the best score in 2 of the 3 comparisons, and 1 of the 2 leads is significant.",
        ),
        ("b.", ".b", "A and B each have the best score in 1 of the 2 comparisons."),
        ("bb", "b.", "A has or shares the best score in both comparisons."),
        (".", "b*", "B has the best score, and that lead is significant."),
        ("bb", "bb", "A and B tie for the best score in both comparisons."),
        ("..", "..", ""),
    ],
)
def test_the_leaders_are_counted_from_the_cells(first, second, expected):
    """In a row's pattern, b is a bold cell, b* a starred one, and a full stop any other."""

    def row(name, pattern):
        cells = re.findall(r"b\*?|\.", pattern)
        return Row(name, [Cell("0.5", bold=cell != ".", mark=cell[1:]) for cell in cells])

    rows = [row("A", first), row("B", second)]
    assert leaders([Block("", rows)], len(rows[0].cells)) == expected


def test_marks_for_weak_bits_can_be_turned_off():
    keys = {"datasets": SMALL, "methods": ["cvh", "cca-itq"], "bits": 128, "metrics": "map"}
    cli("run", config(tables={"second": True}, **keys), "--out", "o")
    source = Path("o/table.tex").read_text()
    assert "{64b}" in source and "in the worst run" in source
    assert "{tabular}{lcc}" in source and "underline" not in source
    assert "0 to do" in cli("run", config(tables={"marks": False}, **keys), "--out", "o").stderr
    assert "64b" not in Path("o/table.tex").read_text() and "A mark such as" not in reported("o")


def test_the_section_names_only_the_metrics_that_were_computed():
    cli("run", config(datasets=SMALL | {"queries": 50}, section=True), "--out", "o")
    assert "We report mAP for codes of 8 bits." in section_text() and "Precision" not in section_text()


def test_an_unfinished_section_does_not_claim_all_its_seeds():
    cli("run", config(datasets=SMALL, seeds=3, section=True), "--out", "o", "--shard", "0/3")
    cli("report", "o")
    assert "mean of 3 runs" not in section_text() and "UNFINISHED: some results" in section_text()


def test_a_database_that_loses_items_has_no_exact_size():
    cli("run", config(datasets=SMALL, database="cross", database_pdr=0.5), "--out", "o")
    assert "a database of up to 1,900 items" in reported("o") and "about 11% of them" in reported("o")


def test_the_section_refers_to_every_part_of_a_split_table():
    tables = {"columns": ["query", "bits"], "digits": 8}
    keys = {"bits": [4, 5, 6, 7, 8, 9], "metrics": "map", "section": True}
    cli("run", config(datasets=SMALL, tables=tables, **keys), "--out", "o")
    *_, last_label = re.findall(r"\\label\{(.*?)\}", section_text())
    assert last_label != "tab:c-table" and f"as far as Table~\\ref{{{last_label}}}" in section_text()


def test_a_table_with_no_score_gets_a_warning():
    tables = {"name": "none", "only": {"pdr": 1}}
    result = cli("run", config(datasets=SMALL, pdr=[0, 1], metrics="map", tables=tables), "--out", "o")
    assert "The table 'none' has no score" in result.stderr


def test_a_variant_is_not_called_a_variant_of_a_rival():
    methods = ["cvh", {"method": "cmfh", "name": "w/o text", "lambda": 0.99, "ablation": True}]
    cli("run", config(datasets=SMALL, methods=methods), "--out", "o")
    assert "compares the methods by" in reported("o") and "its variant" not in reported("o")


def test_a_lead_over_a_rival_with_no_score_is_qualified():
    rows = [Row("A", [Cell("0.5", bold=True)]), Row("B", [Cell("0.4")]), Row("C", [Cell("")])]
    assert "some methods have no score" in leaders([Block("", rows)], 1)
