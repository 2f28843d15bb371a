import io
import re
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import clusters, dataset, loaded, slow, write
from hypothesis import given, settings
from hypothesis import strategies as st

from hashbench.core.errors import InputError
from hashbench.data.files.file_loader import File
from hashbench.data.files.formats.sources import Source
from hashbench.data.files.formats.variables import Variable
from hashbench.data.files.reading import Reader

nan = np.nan


def read(content, as_labels=False, **how):
    Path("t.csv").write_text(content, "utf-8")
    return Reader().read(Source(Path("t.csv")), Variable(**how), as_labels).values


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("sep=;\nMy features\n\na;b;\n1,5;2;\n3;4,25;\n;;\n", [[1.5, 2], [3, 4.25]]),
        ("# made by hand\n  1   2\n\n  3   4  \n", [[1, 2], [3, 4]]),
        ("1,5 2,5\n3,5 4,5", [[1.5, 2.5], [3.5, 4.5]]),
        ("1, 2\n3, NA\n#N/A, #N/A\n", [[1, 2], [3, nan], [nan, nan]]),
        ("file,x,y\na.jpg,TRUE,2\nb.jpg,false,4\n", [[1, 2], [0, 4]]),
        ('"x" "y"\n1 2\n3 4\n', [[1, 2], [3, 4]]),
        ('"V1" "V2"\n"1" 0.5 2\n"2" 3 4\n', [[0.5, 2], [3, 4]]),
        ('"","V1","V2"\n"1",0.5,2\n"2",NA,NA\n', [[0.5, 2], [nan, nan]]),
        ("1,2,3\n0.5,1,1\n2,2,2.5\n", [[0.5, 1, 1], [2, 2, 2.5]]),
        ("0,1\n1,0\n0,1\n", [[0, 1], [1, 0], [0, 1]]),
        ("Features\n1.5,2\n3,4\n", [[1.5, 2], [3, 4]]),
        ("Features of 2024,,\n,,\n,a,b\n,1.5,2\n,3,4\n", [[1.5, 2], [3, 4]]),
        ('a,note,b\n1,"two\nlines",2\n3,5" disk,4\n5,plain,6\n', [[1, 2], [3, 4], [5, 6]]),
        ("a,b\n,\n1,2\n,\n3,4\n,\n", [[nan, nan], [1, 2], [nan, nan], [3, 4], [nan, nan]]),
        ("# a,b\n" * 70 + '# 5" or, "so\n1,2\n3,4\n', [[1, 2], [3, 4]]),
        ("x,y\n#1.5,2\n# note\n1,2\n3,4\n", [[1, 2], [3, 4]]),
        ("#OTU ID,x,y\n#1,1,2\n#2,3,4\n", [[1, 2], [3, 4]]),
        ("#1,1.5,2\nb,3,4\n#3,5,6\n", [[1.5, 2], [3, 4], [5, 6]]),
        ("1,2\n#later\n3,4\n", "line 2: .* comment only above the first row of data"),
        ("id,x\na,1\n# b,2\nc,3\n", "line 3: .* may be a comment or a row"),
        ("0.1\t0.2 -0.3\n0.4\t0.5 -0.6\n" * 3, "is not a number"),
        ('id,x\na,1\n"b,2\nc,3\n', "line 3: a cell begins with a quote that is never closed"),
        ("1" * 20 + "\n" + "10" * 10, "put a separator such as a comma between the bits"),
        ("a,b\nNA,NA\n1,2\n3,4\n", [[nan, nan], [1, 2], [3, 4]]),
        ("#1.2\n2\t2\nName\tAbout\tS1\tS2\ng1\tna\t1\t2\ng2\tkinase\t3\t4\n", [[1, 2], [3, 4]]),
        ('"S1" "S2"\n"ga" 1.5 2\n"gb" 3 4\n', [[1.5, 2], [3, 4]]),
        ('v\n"(0.5, 2)"\n"(-1, 3)"\n', [[0.5, 2], [-1, 3]]),
        ("a,b\n" + "1,<LOD\n2,<LOD\n3,0.5\n" * 9, r"line 2: '<LOD' is not a number.*`drop: \[b\]`"),
        ("1,2\n3,x\n5,6\n7,8\n", "line 2: 'x' is not a number"),
        ("a,b\n" + "1,12%\n2,5%\n" * 9, "line 2: '12%' is not a number"),
        ("1,2\n" * 40 + "3\n", "line 41: the line has 1 cells"),
        ("1,2\n" * 40 + "3,4,5\n", "line 41: the line has 3 cells"),
        ("1,234\t5\n6\t7\n", "decimals or thousands"),
        ("1,5;2\n1.234;7\n", "decimals or thousands"),
        ("\n\n", "is empty"),
        ("1\0,\0002\0", "UTF-16"),
    ],
)
def test_features_as_people_type_them(content, expected):
    if isinstance(expected, str):
        with pytest.raises(InputError, match=expected):
            read(content)
    else:
        np.testing.assert_array_equal(read(content), expected)


(A, B), Y = clusters(size=40, widths=(5, 3))
NAMES = np.array(["ant", "blue whale", "café", "dog, big"])


def written(values, header, index, separator, seed):
    """By pandas. With ids and a seed, the rows are in another order."""
    frame = pd.DataFrame(values)
    if header == "words":
        frame.columns = ["label"] if frame.shape[1] == 1 else [f"f{j}" for j in frame]
    if index in ("ids", "named"):
        frame.index = pd.Index([f"im{i}.jpg" for i in frame.index], name="file" if index == "named" else None)
    stream = io.StringIO()
    frame = frame.sample(frac=1, random_state=seed) if seed else frame
    frame.to_csv(
        stream,
        sep=separator,
        header=bool(header),
        index=bool(index),
        decimal="," if separator == ";" else ".",
    )
    return stream.getvalue().splitlines(keepends=True)


forms = st.tuples(st.sampled_from([None, "numbers", "words"]), st.sampled_from([",", ";", "\t"]))


@settings(max_examples=60)
@given(
    st.lists(forms, min_size=3, max_size=3),
    st.lists(st.sampled_from([None, "numbers", "ids", "named"]), min_size=3, max_size=3),
    st.sampled_from(["names", "numbers", "flags"]),
    st.sets(st.integers(0, 39), max_size=3),
    st.sets(st.integers(0, 39), max_size=3),
    st.data(),
)
def test_pandas_in_any_form_gives_the_same_arrays_or_a_refusal(
    hows, indexes, kind, unlabelled, lacking, draw
):
    absent, second = np.isin(np.arange(40), list(unlabelled)), B.copy()
    second[list(lacking)] = nan
    labels = {
        "names": np.where(absent, None, NAMES[Y]),
        "numbers": np.where(absent, nan, Y + 1) if unlabelled else Y + 1,
        "flags": np.eye(4, dtype=int)[Y] * ~absent[:, None],
    }[kind]
    expected = dataset([A, second], np.where(absent, nan, Y)).digest
    joinable = all(index in ("ids", "named") for index in indexes) or set(indexes) == {"numbers"}
    shuffled = draw.draw(st.integers(0, 2)) if joinable else None
    files = [
        written(values, header, index, separator, seed=int(place == shuffled))
        for place, (values, (header, separator), index) in enumerate(
            zip((A, second, labels), hows, indexes, strict=True)
        )
    ]

    def digest():
        for name, lines in zip("aby", files, strict=True):
            Path(f"{name}.csv").write_text("".join(lines), "utf-8")
        try:
            return loaded(views=["a.csv", "b.csv"], labels="y.csv", zero_is_missing=False).digest
        except InputError as error:
            return str(error)

    # With no header, pandas' row numbers look like a feature. Empty rows at the very end look like padding.
    unclear = any(
        index == "numbers" and not header for (header, _), index in zip(hows[:2], indexes, strict=False)
    )
    unclear |= not indexes[1] and bool(lacking) and min(lacking) == 40 - len(lacking)
    # One column of 1,0 and 2,0 may also be two.
    unclear |= kind == "numbers" and not indexes[2] and (hows[2][0] == "numbers" or hows[2][1] == ";")
    if (found := digest()) != expected:
        assert unclear and re.search("`drop|`empty_rows|header: |id: 1|column: |(values|row) NaN", found), (
            found
        )
        return
    place = draw.draw(st.integers(0, 2))
    del files[place][draw.draw(st.integers(bool(hows[place][0]), len(files[place]) - 1))]
    assert "check whether a file is cut short" in digest().lower()


def test_a_header_and_one_blank_label_shift_nothing():
    np.save("a.npy", A), np.save("b.npy", B)
    write(
        "y.csv",
        "class\n" + "".join(f'"{name * (row != 30)}"\n' for row, name in enumerate(NAMES[Y].tolist())),
    )
    expected = np.eye(4)[Y] * (np.arange(40) != 30)[:, None]
    assert np.array_equal(loaded(views=["a.npy", "b.npy"], labels="y.csv").labels, expected)


def test_an_empty_row_is_a_missing_view_as_pandas_writes_it():
    np.save("a.npy", A), np.save("y.npy", Y)
    write("b.csv", "".join(",,\n" if i in (5, 39) else f"{i % 3},{i * i},1\n" for i in range(40)))
    assert np.flatnonzero(~loaded(views=["a.npy", "b.csv"], labels="y.npy").observed[:, 1]).tolist() == [
        5,
        39,
    ]


@slow
def test_a_text_table_loads_within_a_few_times_its_memory():
    rng = np.random.default_rng(0)
    write("a.txt", (" ".join(f"{x:.3f}" for x in rng.normal(size=500)) + "\n") * 20_000)
    np.save("b.npy", rng.normal(size=(20_000, 2))), np.save("y.npy", np.arange(20_000) % 2)
    tracemalloc.start()
    File(views=[{"path": "a.txt"}, {"path": "b.npy"}], labels={"path": "y.npy"}).load()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2.5 * 20_000 * 500 * 4


@pytest.mark.parametrize(
    ("content", "how", "words"),
    [
        ("1,2\n", {"header": True}, "no row below its header"),
        ("a,b\n1,2\n3,4\n", {"column": "a", "drop": "a"}, "no column left"),
        ("id,b\nx,2\ny,4\n", {"drop": "b"}, "no column left"),
        ("id,b\nx,2\ny,4\n", {"column": "id"}, "line 2: 'x' is not a number"),
        ("a,sex\n1,m\n3,f\n", {"column": ["a", "sex"]}, "'m' is not a number"),
        ("a,a\n1,2\n3,4\n", {"column": "a"}, "several columns called 'a'"),
        ("1,2\n3,4\n", {"sheet": "a"}, "`sheet` does not apply"),
        ("1,2\n3,4\n", {"encoding": "utf-16"}, "is not utf-16 text"),
    ],
)
def test_options_that_do_not_suit_the_table_are_refused(content, how, words):
    with pytest.raises(InputError, match=words):
        read(content, **how)
