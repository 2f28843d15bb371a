import pytest
import trees
from helpers import cli, config
from trees import MAKERS, files

from hashbench.data.loaders.catalog import LOADERS

pytestmark = pytest.mark.usefixtures("home")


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
