"""`hashbench list`."""

import pytest
from helpers import cli, said

from hashbench.cli import topics
from hashbench.cli.main import main
from hashbench.experiment.config.reading import shipped
from hashbench.experiment.methods.registry import METHODS


@pytest.fixture(autouse=True)
def narrow_terminal(monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")


def test_the_overview_names_everything_on_one_screen():
    text = cli("list").stdout
    assert all(word in text for word in [*METHODS, "mirflickr25k", "map@K", "pair_noise", *shipped()])
    assert len(text.splitlines()) <= 30 and max(map(len, text.splitlines())) <= 80


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("PM2H", ["Partial Multi-Modal Hashing", "lambda (default: 0.1)", "one parameter at a time"]),
        ("methods", ["cmfh Collective Matrix Factori", "`per_dataset`"]),
        ("Data sets", ["mfeat", "manifest"]),
        ("digits", ["The data set mfeat", "normalize"]),
        ("file", ["parts", "normalize"]),
        ("mAP@50", ["The metric map@K"]),
        ("precision@r2", ["The metric precision@rR"]),
        ("pdr", ["The config pdr", "seeds: 10", "The key pdr"]),
        ("tables", ["marks (default: true)"]),
        ("header", ["An option of an array"]),
    ],
)
def test_one_thing_is_explained_in_full(name, words):
    result = cli("list", name)
    assert [word for word in words if word not in said(result)] == []
    assert max(map(len, result.stdout.splitlines())) <= 80


def test_a_misspelt_name_gets_a_hint():
    assert "Did you mean 'cca-itq'" in cli("list", "ccaitq", status=2).stderr


def test_every_option_is_explained_by_a_sentence():
    groups = [topics.methods(), topics.datasets(), topics.config_keys(), topics.metrics(), topics.configs()]
    every_topic = [topic for group in groups for topic in group]
    for topic in [*every_topic, topics.common_options(), topics.array_options()]:
        assert topic.summary.endswith("."), topic.name
        for option in topic.options:
            assert option.text.endswith("."), (topic.name, option.name)


@pytest.mark.parametrize("command", ["", *main.commands, "data info", "data fetch"])
def test_every_help_ends_in_an_example(command):
    text = cli(*command.split(), "--help").stdout
    _, _, examples = text.partition("Example")
    assert f"  hashbench {command}" in examples and max(map(len, text.splitlines())) <= 80
