import os
from pathlib import Path

import pytest
from albums import album, items_of, needs_extra, proposal
from helpers import cli, config, means, write

from hashbench.core.errors import InputError

pytestmark = pytest.mark.usefixtures("home")
ENTRY = {"loader": "folder", "path": "photos"}


def tree(*names):
    for name in names:
        write(f"photos/{name}", "a caption\n")


def test_every_photograph_below_the_folder_with_its_captions():
    tree(
        "cat/1.JPG",
        "cat/1.TXT",
        "cat/more/2.png",
        "cat/more/2.png.txt",
        "NA/1.jpg",
        "loose.webp",
        "README.txt",
    )
    tree(
        "cat/._1.jpg",
        ".cache/3.jpg",
        "__MACOSX/cat/1.jpg",
        "cat/Thumbs.db",
        "results/a/plan.json",
        "results/a/figure.png",
    )
    Path("photos/NA/1.txt").write_bytes("\ufeffun café\r\n\r\n#second\r\nNA\r\n".encode())
    os.symlink("..", "photos/cat/loop")
    items = items_of(ENTRY)
    assert items.images == ["NA/1.jpg", "cat/1.JPG", "cat/more/2.png", "loose.webp"]
    assert items.texts == [["un café", "#second"], ["a caption"], ["a caption"], []]
    assert items.labels.astype(int).tolist() == [[1, 0], [0, 1], [0, 1], [0, 0]]
    assert "README.txt" in items.notes[0]


def test_a_new_photograph_and_an_edited_caption_are_noticed():
    tree("cat/1.jpg", "cat/1.txt", "dog/1.jpg")
    assert items_of(ENTRY).texts == [["a caption"], []]
    tree("dog/2.jpg"), write("photos/cat/1.txt", "another caption")
    assert items_of(ENTRY).texts == [["another caption"], [], []]


def test_classes_below_train_and_test_need_a_level():
    tree("test/cat/1.jpg", "test/dog/1.jpg", "train/cat/1.jpg", "train/dog/1.jpg", "train/dog/1.txt")
    with pytest.raises(InputError, match="`level: 2`"):
        items_of(ENTRY)
    assert items_of(ENTRY | {"level": 2}).labels.argmax(axis=1).tolist() == [0, 1, 0, 1]


@pytest.mark.parametrize(
    ("names", "words"),
    [
        (["train/cat/1.jpg", "train/cat/1.txt", "train/dog/1.jpg", "test/1.jpg"], "`level: 2`"),
        (["notes.txt"], "holds no photograph"),
        (["cat/1.jpg", "dog/1.jpg"], "Put the captions of cat/1.jpg in cat/1.txt"),
    ],
)
def test_a_folder_that_lacks_something_is_refused(names, words):
    tree(*names)
    with pytest.raises(InputError, match=words):
        items_of(ENTRY)


def test_a_caption_that_is_not_utf8_needs_its_encoding():
    tree("cat/1.jpg", "dog/1.jpg")
    Path("photos/cat/1.txt").write_text("one\nun café", "cp1252")
    with pytest.raises(InputError, match=r"1.txt, line 2: .*encoding: cp1252"):
        items_of(ENTRY)
    assert items_of(ENTRY | {"encoding": "cp1252"}).texts[0] == ["one", "un café"]


def test_each_loader_points_to_the_other():
    tree("cat/1.jpg")
    with pytest.raises(InputError, match="`loader: folder`"):
        items_of({"loader": "manifest", "path": "photos"})
    with pytest.raises(InputError, match="`loader: manifest`"):
        items_of({"loader": "folder", "path": write("items.csv", "")})


@needs_extra
def test_from_class_folders_to_a_table_and_a_search(models):
    for line in Path(album()).read_text().splitlines()[1:]:
        image, caption, label = line.split(";")
        path = Path(write(f"sorted/{label}/{Path(image).stem}.txt", caption))
        Path(image).rename(path.with_suffix(".png"))
    entry = proposal("sorted") | {"image": models["vit"], "text": {"model": models["bert"], "prompt": "q "}}
    config(datasets=entry, methods="cca-itq", metrics="map")
    cli("extract", "c.yaml"), cli("run", "c.yaml", "--out", "o")
    assert (means("o", dataset="sorted", method="CCA-ITQ") > 0.6).all()
    assert cli("search", "o", "--method", "cca-itq", "--text", "The green car").stdout.startswith("green/")


@pytest.mark.parametrize("folder", ["", "images/"])
def test_a_folder_with_no_classes_has_a_row_for_each_caption(folder):
    tree(f"{folder}1.jpg", f"{folder}2.jpg", f"{folder}3.jpg")
    Path(f"photos/{folder}1.txt").write_text("a cat\n\na pet\n")
    Path(f"photos/{folder}3.txt").write_text("a dog")
    items = items_of(ENTRY)
    assert items.labels.shape == (4, 0) and items.numbers == [0, 0, 1, 2]
    assert items.texts == [["a cat"], ["a pet"], [], ["a dog"]]
    assert items_of(ENTRY | {"captions": "mean"}).texts == [["a cat", "a pet"], [], ["a dog"]]
    with pytest.raises(InputError, match="they have no labels"):
        items_of(ENTRY | {"level": 1})


def test_the_folders_of_a_split_are_no_classes():
    tree("train2017/1.jpg", "train2017/1.txt", "Val/2.jpg")
    assert items_of(ENTRY).labels.shape == (2, 0)
    assert items_of(ENTRY | {"level": 1}).labels.shape == (2, 2)
    tree("car/3.jpg")
    assert items_of(ENTRY).labels.shape == (3, 3)
