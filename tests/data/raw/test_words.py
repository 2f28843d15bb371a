import re
import string

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hashbench.data.raw.words import words_of


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The dog's 2 RED balls, #fun", "dog 2 red balls fun"),
        ("काला केला।", "काला केला"),
        ("كَتَبَ الولد", "كَتَبَ الولد"),
        ("cafe\N{COMBINING ACUTE ACCENT} café", "café café"),
        ("小狗跑。iPhone狗", "小 狗 跑 小狗 狗跑 iphone 狗"),
        ("赤いくるま", "赤 赤い いく くる るま"),
        ("หมาวิ่ง", "หม มา าวิ่ วิ่ง"),
        ("빨간 자동차", "빨간 자동차"),
        ("\N{HEAVY BLACK HEART}\N{VARIATION SELECTOR-16} sun", "sun"),
    ],
)
def test_words_in_each_kind_of_script(text, expected):
    assert words_of([text], are_tags=False) == expected.split()


@given(st.text("xyzXYZéß7_" + string.punctuation + " \n"))
def test_latin_text_is_split_at_whatever_is_no_letter(text):
    assert words_of([text], are_tags=False) == re.findall(r"\w+", text.casefold())
