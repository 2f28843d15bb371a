"""How a manifest's table becomes items. No encoder is needed for that."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from albums import BOTH, items_of, proposal
from helpers import cli, write
from hypothesis import given, settings
from hypothesis import strategies as st
from table_files import AWKWARD_TEXTS, SUFFIXES, save_table

from hashbench.core.errors import InputError
from hashbench.data.files.formats.sources import Source
from hashbench.data.loaders.manifest import Manifest

pytestmark = pytest.mark.usefixtures("home")


def parsed(path, **options):
    return Manifest(path=path, **BOTH, **options).parse_items({"manifest": Source(Path(path))})


def typed(content, encoding="utf-8", **options):
    Path("m.csv").write_bytes(content.encode(encoding))
    return parsed("m.csv", **options)


@settings(max_examples=150)
@given(
    st.lists(st.tuples(AWKWARD_TEXTS, st.none() | AWKWARD_TEXTS, st.integers(0, 2)), min_size=2, max_size=7),
    st.permutations(["image", "text", "labels"]),
    st.sampled_from(SUFFIXES),
)
def test_what_pandas_wrote_is_read_back_the_same(rows, order, suffix):
    images = [f"{start}{row}.jpg" for row, (start, _, _) in enumerate(rows)]
    captions = [caption for _, caption, _ in rows]
    classes = np.array([number for _, _, number in rows])
    frame = pd.DataFrame({"image": images, "text": captions, "labels": np.array(["#a", 'b"', "é"])[classes]})
    items = parsed(save_table(frame[order], f"m{suffix}"))
    assert items.images == images
    assert items.texts == [[] if caption in (None, "NA") else [caption] for caption in captions]
    assert np.array_equal(items.labels, classes[:, None] == np.unique(classes))


@pytest.mark.parametrize(
    "content",
    [
        'image,text,labels\na.jpg,"Sunset\n\n#beach #sun",sea\nb.jpg,A dog,dog\n',
        "# Made, by hand, in May\nOur photos\n\nImage;TEXT;Labels;\n# and checked\n"
        './a.jpg;"Sunset\n\n#beach #sun";sea;\n;;;\nb.jpg;A dog;dog;',
        "\ufeffsep=,\r\n#,labels,text,image,notes\r\n"
        '1,sea,"Sunset\r\n\r\n#beach #sun",a.jpg\r\n2,dog,A dog,b.jpg,x\r\n',
        '"image" "text" "labels"\n"1" "a.jpg" "Sunset\n\n#beach #sun" "sea"\n"2" "b.jpg" "A dog" "dog"\n',
        'image,text,labels\na.jpg, "Sunset\n\n#beach #sun" ,sea\nb.jpg,A dog,dog\n',
    ],
)
def test_a_manifest_as_people_save_it(content):
    items = typed(content)
    assert items.images == ["a.jpg", "b.jpg"] and items.texts == [["Sunset\n\n#beach #sun"], ["A dog"]]
    assert items.labels.tolist() == [[False, True], [True, False]]


@pytest.mark.parametrize(
    ("cells", "options"),
    [
        (["cat", "cat|dog", "NA", "dog", "Dog | Cat"], {}),
        (["['cat']", "['cat', 'dog']", "[]", "['dog']", "['dog' 'cat']"], {}),
        (["cat", 'c("cat", "dog")', "", "dog", "('dog', 'cat')"], {}),
        (["cat", "[cat, dog]", "", "dog", '["dog","cat"]'], {}),
        (["cat", "cat, dog", "", "dog", "dog,cat"], {"split": ","}),
        (["1 0", "1 1", "0 0", "0 1", "1 1"], {"split": " "}),
        (["3.0", "3|4", "-1", "4.0", "4|3"], {"unlabelled": -1}),
    ],
)
def test_several_labels_in_a_cell(cells, options):
    frame = pd.DataFrame({"image": list("abcde"), "text": "words", "labels": cells})
    labels = parsed(save_table(frame, "m.csv"), **options).labels
    assert np.array_equal(labels, [[1, 0], [1, 1], [0, 0], [0, 1], [1, 1]])


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ('image,text,labels\na,x,cat\nb,x,"cat, dog"\n', """'cat, dog' may be one class.*`split: ","`"""),
        ("image,text,labels\na,x,dog\nb,x,cat;dog\n", '`split: ";"`'),
        ("image,text,labels\na,x,1\nb,x,2\nc,x,-1\n", "`unlabelled: -1`"),
        (
            'image,text,labels\na,x,cat\nb,"A dog,dog\nc,x,cat\n',
            "line 3: a cell begins with a quote that is never",
        ),
        (
            'image,text,labels\na,"A dog,dog\nb,"Nap",cat\n',
            "line 2: a cell begins with a quote that is never",
        ),
        ("image,text,labels\na,x,cat\nb,red, green,dog\nc,x,cat\n", "line 3: the line has 4 cells"),
        ("image,text,labels\na,x,cat\n# later\nb,x,dog\n", "line 3: .* move it to the top of the file"),
        ("text,image,labels\n# 1 fan,a,cat\nx,b,dog\n", "line 2: .* may be a comment or a row"),
        ("file,caption,class\na.jpg,a car,car\n", "columns: {image: file, text: caption, labels: class}"),
        ("image,text,text,labels\na,x,y,cat\n", "several columns called 'text'"),
        ("image,text,labels\n", "lists no item"),
        ('image,text,labels\na,x,cat\nb,x,"cat\ndog"\n', r'`split: "\\n"`'),
        ("image,text,labels\na,x,猫\nb,x,猫\N{FULLWIDTH COMMA}狗\n", '`split: "\N{FULLWIDTH COMMA}"`'),
        ('image\ttext\tlabels\na.jpg\t"Big sale\tcat\nb.jpg\ta nail of 5"\tdog\n', "line 2: .* never closed"),
        ("a.jpg,a car,car\nb.jpg,a dog,dog\n", "has no header"),
    ],
)
def test_a_manifest_that_is_unclear_is_refused(content, words):
    with pytest.raises(InputError, match=words):
        typed(content)


def test_a_name_or_a_caption_that_is_not_utf8_needs_its_encoding():
    harmless = "Été\nimage,text,labels,notes\na.jpg,x,café,é\nb.jpg,y,thé,é\n"
    assert typed(harmless, "cp1252").labels.shape == (2, 2)
    for line in "café.jpg,x,thé", "c.jpg,un café,thé":
        with pytest.raises(InputError, match=r"m.csv, line 5: .*\{path: m.csv, encoding: cp1252\}"):
            typed(harmless + line, "cp1252")
    for encoding in "cp1252", "utf-16":
        Path("m.csv").write_text(harmless + "café.jpg,un café,thé", encoding)
        items = parsed("m.csv", encoding=encoding)
        assert (items.images[2], items.texts[2]) == ("café.jpg", ["un café"])


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_several_captions_and_columns_of_flags(suffix):
    frame = pd.DataFrame(
        {
            "file": ["a.jpg", "b.jpg"],
            "title": ["[sic] a car [red]", None],
            "more": [["it's red", 'a "car", é'], ["one"]],
            "car": [1, 0],
            "red": [True, True],
        }
    )
    columns = {"image": "file", "text": ["title", "more"], "labels": ["car", "red"]}
    items = parsed(save_table(frame, f"m{suffix}"), columns=columns)
    assert items.texts == [["[sic] a car [red]", "it's red", 'a "car", é'], ["one"]]
    assert items.labels.tolist() == [[True, True], [False, True]]


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("column", ["image", "text", "labels"])
@pytest.mark.parametrize("cell", [{"en": "A cat"}, [{"raw": "A cat", "id": 1}]])
def test_an_object_in_a_cell_is_refused(suffix, column, cell):
    frame = pd.DataFrame(
        {"image": ["a", "b"], "text": "words", "labels": ["cat", "dog"]} | {column: [cell] * 2}
    )
    with pytest.raises(InputError, match=f"the column {column} holds an object"):
        parsed(save_table(frame, f"m{suffix}"))


def test_half_a_character_in_json_is_refused_in_a_caption_and_harmless_elsewhere():
    line = '{"image": "a", "text": "%s", "labels": "cat", "\\ud83d": 1}\n'
    assert parsed(write("m.jsonl", line % "fine")).texts == [["fine"]]
    with pytest.raises(InputError, match=r"line 1: .* is not UTF-8"):
        parsed(write("m.jsonl", line % "\\udc9c and \\ud83d"))


def some_images(folder, count):
    rows = [{"file_name": f"{i}.jpg", "caption": f"thing {i}", "category": "ab"[i % 2]} for i in range(10)]
    for row in rows[:count]:
        write(f"{folder}/{row['file_name']}", "")
    return pd.DataFrame(rows)


def test_an_absent_image_is_refused_until_it_is_called_missing():
    save_table(some_images("Images", 4).set_axis(["image", "text", "labels"], axis=1), "m.csv")
    entry = {"loader": "manifest", "path": "m.csv"}
    with pytest.raises(InputError, match=r"seem to be in .*Images. Name that folder with `images`"):
        items_of(entry | {"absent": "missing"})
    with pytest.raises(InputError, match=r"6 of the manifest's 10 .* 4.jpg, 5.jpg.*`absent: missing` beside"):
        items_of(entry | {"images": "Images"})
    items = items_of(entry | {"images": "Images", "absent": "missing"})
    assert list(map(bool, items.images)) == [True] * 4 + [False] * 6 and "4.jpg" in items.notes[0]


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("count", [10, 7])
def test_info_proposes_an_entry_that_loads(suffix, count):
    save_table(some_images("set/Images", count).assign(width=640), f"set/metadata{suffix}")
    for name in f"set/metadata{suffix}", "set":
        entry = proposal(name)
        assert entry["columns"] == {"image": "file_name", "text": "caption", "labels": "category"}
        assert ("absent" in entry) == (count < 10)
        assert sum(map(bool, items_of(entry).images)) == count


def test_features_under_file_names_are_no_manifest():
    write("f.csv", "file,x,y,class\na.jpg,0.5,1,cat\nb.jpg,2,1.5,dog\n")
    assert "manifest" not in cli("data", "info", "f.csv").stdout.replace(str(Path.cwd()), "")


def test_info_proposes_no_folder_that_only_has_images_of_the_same_names():
    for folder in "other", "set/train", "set/val":
        frame = some_images(folder, 10).assign(caption2="more words")
    for name, images in ("val", "set/val"), ("list", "FOLDER"):
        entry = proposal(save_table(frame, f"set/{name}.csv"))
        assert entry["images"] == images and entry["columns"]["text"] == ["caption", "caption2"]
