"""The expected values are those that ruamel.yaml 0.19, a reader of YAML 1.2, gives."""

import datetime
import math

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from hashbench.core.errors import InputError
from hashbench.experiment.config import yamlfile
from hashbench.experiment.config.reading import shipped

SCALARS = {
    "true": True,
    "FALSE": False,
    "null": None,
    "~": None,
    "": None,
    "10": 10,
    "010": 10,
    "-010": -10,
    "08": 8,
    "0o10": 8,
    "0x1F": 31,
    "-0b11": -3,
    "1_000": 1000,
    "1e-3": 0.001,
    "1E3": 1000.0,
    "1.5e3": 1500.0,
    "1.": 1.0,
    "-.5": -0.5,
    "1_0.5": 10.5,
    "-.inf": -math.inf,
    ".nan": math.nan,
    "2020-01-31": datetime.date(2020, 1, 31),
    "'010'": "010",
    "!!str 1e-3": "1e-3",
}
TEXTS = ["no", "Yes", "on", "OFF", "y", "tRue", "1:30", "4:00:00", "1:30.5", "_1", "0o8", "1e", "1+2", "inf"]


@pytest.mark.parametrize(("text", "expected"), SCALARS.items())
def test_a_value_has_its_type_in_yaml_1_2(text, expected):
    # Comparing the reprs tells 1 from 1.0 and from True, and lets NaN equal itself.
    assert repr(yamlfile.parse(text)) == repr(expected)
    assert repr(yamlfile.parse(f"key: {text}")) == repr({"key": expected})


@pytest.mark.parametrize("text", TEXTS)
def test_a_word_that_only_looks_like_another_type_is_text(text):
    assert yamlfile.parse(text) == text
    assert yamlfile.parse(f"{{{text}: [{text}]}}") == {text: [text]}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("{caption: Why? Because}", {"caption": "Why? Because"}),
        ("[mine.py:Mine, http://x.y/z?q=1, :5]", ["mine.py:Mine", "http://x.y/z?q=1", ":5"]),
        ('{"a":1, b:2}', {"a": 1, "b:2": None}),
        ("[1,\t2]", [1, 2]),
        ("[two\n  words, # A comment.\n  3]", ["two words", 3]),
        ("a: &pm2h.grid [1]\nb: *pm2h.grid", {"a": [1], "b": [1]}),
        ("[&x 1, *x, &x 2, *x]", [1, 1, 2, 2]),
        ("%YAML 1.2\n---\na: no", {"a": "no"}),
        ("b: 1\n<<: {a: 2, b: 2}", {"a": 2, "b": 1}),
        ("<<: [{a: 1}, {a: 2, b: 2}]", {"a": 1, "b": 2}),
        ("'<<': 1\n<<: {a: 2}", {"<<": 1, "a": 2}),
        ("- &x {<<: {a: 1}, a: 2}\n- {<<: *x}", [{"a": 2}, {"a": 2}]),
    ],
)
def test_brackets_anchors_and_merges(text, expected):
    assert yamlfile.parse(text) == expected


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_bytes_are_decoded(encoding):
    assert yamlfile.parse("name: café 😀\r\n".encode(encoding)) == {"name": "café 😀"}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a: 1\nb: 2\na: 3", 'line 3: found duplicate key "a" with value "3".*given twice'),
        ("{10: a, 010: b}", 'duplicate key "010"'),
        ("<<: {a: 1}\n<<: {b: 1}", 'duplicate key "<<"'),
        ("<<: {a: 1}\nb: 1\nb: 2", 'duplicate key "b"'),
        ("a: [1\nb: 2", "broken YAML on line 2"),
        ("a:\n\t- 1", "Indent with spaces"),
        ("a: *missing", "undefined alias"),
        ("a: !!python/name:len ''", "broken YAML on line 1"),
        ("a: !!bool maybe", "Correct the value"),
        ("a: 2020-13-01", "Correct the value"),
        ("%YAML 1.1\n---\na: no", "Remove the line `%YAML 1.1`"),
        ("a: café".encode("latin-1"), "not UTF-8"),
        ("&a [*a]", "contains itself"),
    ],
)
def test_broken_yaml_is_explained(content, message):
    with pytest.raises(InputError, match=message):
        yamlfile.parse(content)


def test_the_limit_on_bytes():
    assert yamlfile.parse("#" * yamlfile.MAX_BYTES) is None
    with pytest.raises(InputError, match="larger than 256,000 bytes"):
        yamlfile.parse("#" * (yamlfile.MAX_BYTES + 1))


@pytest.mark.parametrize(("opening", "closing"), [("[", "]"), ("- ", "")])
def test_the_limit_on_depth(opening, closing):
    def nested(lists):
        return opening * lists + "1" + closing * lists

    assert yamlfile.parse(nested(yamlfile.MAX_DEPTH - 1))
    for lists in yamlfile.MAX_DEPTH, 50_000:
        with pytest.raises(InputError, match="nests over 20 levels deep"):
            yamlfile.parse(nested(lists))


def test_the_limit_on_values_counts_what_aliases_stand_for():
    lines = ["- &a0 [x, x]"] + [f"- &a{i + 1} [*a{i}, *a{i}]" for i in range(60)]
    assert yamlfile.parse("\n".join(lines[:10]))
    with pytest.raises(InputError, match="over 100,000 values"):
        yamlfile.parse("\n".join(lines))


def test_dump_keeps_the_order_of_keys_and_quotes_only_where_it_must():
    value = {"z": [1e-05, "1e-3", "010", "no", "4:00:00"], "a": "café"}
    assert yamlfile.dump(value) == "z: [1e-05, '1e-3', '010', no, '4:00:00']\na: café\n"


ANY_TEXT = st.text() | st.text("01.e-_:?#,[]{}'\" \t\n\x85\u2028") | st.sampled_from([*SCALARS, *TEXTS])
ANY_VALUE = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | ANY_TEXT,
    lambda values: st.lists(values) | st.dictionaries(ANY_TEXT, values),
    max_leaves=15,
)


@given(ANY_VALUE)
@example({"<<": "=", "=": "<<"})
@example(["a\x85b", "a\u2028 b"])
def test_what_dump_writes_reads_back(value):
    assert repr(yamlfile.parse(yamlfile.dump(value))) == repr(value)


@pytest.mark.parametrize("name", shipped())
def test_a_shipped_config_reads_back(name):
    value = yamlfile.parse(shipped()[name].read_bytes())
    assert yamlfile.parse(yamlfile.dump(value)) == value
