"""`hashbench list`."""

from helpers import cli

from hashbench.experiment.config.reading import shipped


def test_list_shows_every_kind_of_thing():
    text = cli("list").stdout
    assert all(word in text for word in ["kpm2h", "lambda=0.1", "mirflickr25k", "map@K", *shipped()])
