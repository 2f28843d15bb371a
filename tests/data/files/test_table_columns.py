from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import clusters, dataset, loaded

from hashbench.core.errors import InputError
from hashbench.data.files.formats.sources import Source
from hashbench.data.files.formats.variables import Variable
from hashbench.data.files.reading import Reader
from hashbench.data.labels import label_matrices


def read(content, as_labels=False, **how):
    Path("t.csv").write_text(content, "utf-8")
    return Reader().read(Source(Path("t.csv")), Variable(**how), as_labels).values


TWO_CLASSES = [[1, 0], [0, 1], [0, 0], [1, 0], [0, 1]]
SEVERAL = [[1, 0], [1, 1], [0, 0], [0, 1], [1, 1]]


@pytest.mark.parametrize(
    ("content", "how", "expected"),
    [
        ('cat\ndog\n""\ncat\ndog\n', {}, TWO_CLASSES),
        ('class\ncat\ndog\n""\nCat \nDOG\n', {}, TWO_CLASSES),
        ("Our pets\n\nspecies\ncat\ndog\n#N/A\ncat\n\ndog\n", {}, TWO_CLASSES),
        ("label\nant\ncat\ncat\n", {}, [[1, 0], [0, 1], [0, 1]]),
        ("0\ncat\ndog\nNA\ncat\ndog\n", {}, TWO_CLASSES),
        ("cat\ndog\n\ncat\ndog\n", {"empty_rows": "keep"}, TWO_CLASSES),
        ('0\n0.0\n1.0\n""\n0.0\n1.0\n', {}, TWO_CLASSES),
        ("0\n0\n1\nnan\n0\n1\n", {"header": True}, TWO_CLASSES),
        ('"x"\n"1" "cat"\n"2" "dog"\n"3" NA\n"4" "cat"\n"5" "dog"\n', {}, TWO_CLASSES),
        ("image_id,label\n91,cat\n17,dog\n5,\n33,cat\n2,dog\n", {}, TWO_CLASSES),
        ("a.jpg 3\nb.jpg 7\nc.jpg NA\nd.jpg 3\ne.jpg 7\n", {}, TWO_CLASSES),
        ("file,class_id,part\na,1,x\nb,2,x\nc,,x\nd,1,y\ne,2,y\n", {}, TWO_CLASSES),
        ("class 1\nclass 2\nNA\nclass 1\nclass 2\n", {}, TWO_CLASSES),
        ("a/1.jpg 1 0\na/2.jpg 1 1\na/3.jpg 0 0\na/4.jpg 0 1\na/5.jpg 1 1\n", {}, SEVERAL),
        (
            "id,about,tags\na,x,cat\nb,x,cat|dog\nc,y,\nd,y,dog\ne,y,dog | Cat\n",
            {"column": "tags", "split": "|"},
            SEVERAL,
        ),
        ("cat\ncat;dog\nNA\ndog\ndog;cat\n", {"split": ";"}, SEVERAL),
        (
            "id,tags\na,['cat']\nb,\"['cat', 'dog']\"\nc,[]\nd,['dog']\ne,\"['dog', 'cat']\"\n",
            {"split": ","},
            SEVERAL,
        ),
        ("id,tags\na,[cat]\nb,\"['cat', 'dog']\"\nc,[]\nd,dog\ne,\"[dog, cat]\"\n", {}, SEVERAL),
        ("# pets\n#cat\n#dog\nNA\n#cat\n#dog\n", {}, TWO_CLASSES),
        ("id,stage\na,III\nb,III\nc,1\nd,1\ne,1\nf,1\n", {}, [[0, 1]] * 2 + [[1, 0]] * 4),
        ("who,kind\np,ant\nq,bee\nr,cat\n", {"column": "kind"}, np.eye(3)),
        ("#by Ann, 2024\n#text,text\n#1,1\nsample,kind\np,cat\nq,dog\nr,\ns,cat\nt,dog\n", {}, TWO_CLASSES),
        ('id,tags\na,1\nb,"1,3"\nc,\nd,3\ne,"3,1"\n', {"split": ","}, SEVERAL),
        ('id,tags\na,1\nb,"1,3"\nc,\nd,3\ne,"3,1"\n', {}, '`split: ","`'),
        ('id,age\na,"[0, 10]"\nb,"[10, 20]"\nc,"[20, 30]"\n', {}, "one class or a list of two"),
        ("id,kind,colour,age\na,cat,red,1\nb,dog,red,2\nc,cat,red,3\n", {}, "column: kind"),
        ("id,tags\na,cat\nb,cat|dog\nc,dog\n", {}, "may be one class or a list"),
        ("a.jpg\t1 0\nb.jpg\t1 1\nc.jpg\t0 1\n", {}, "may be one class or a list"),
        ("id,tags\na,cat\nb,dog\n", {"column": "tag"}, "Did you mean 'tags'"),
    ],
)
def test_labels_as_people_type_them(content, how, expected):
    def flags():
        return label_matrices(("labels", read(content, True, **how)), split=how.get("split"))[0]

    if isinstance(expected, str):
        with pytest.raises(InputError, match=expected):
            flags()
    else:
        np.testing.assert_array_equal(flags(), expected)


(A, B), Y = clusters(size=40, widths=(5, 3))
NAMES = np.array(["ant", "blue whale", "café", "dog, big"])


def test_one_table_can_hold_everything():
    frame = pd.DataFrame(np.hstack([A, B]), columns=list("abcdefgh")).assign(kind=NAMES[Y])
    frame.to_csv("all.csv")
    views = [{"column": list("abcde")}, {"drop": list("abcde")}]
    assert loaded(path="all.csv", views=views, labels={"column": "kind"}).digest == dataset([A, B], Y).digest
