"""What a digest of source code leaves out, and which imports it follows."""

from pathlib import Path

import pytest
from helpers import write

from hashbench.core import sourcecode
from hashbench.core.sourcecode import content_digest


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("x = 1", "# A comment.\nx = (\n    1\n)"),
        ("x = 'a'", 'x = u"a"'),
        ("def f():\n    return 1", "def f():\n    '''Return one.'''\n    return 1"),
        ("raise ValueError('bad')", "raise ValueError(f'{x!r} is wrong. ' 'Change it.')"),
        ("raise Oops('%d rows' % n)", "raise Oops('too few rows: {}'.format(n))"),
        ("raise Oops(f'{len(x)} rows') from e", "raise Oops('rows: ' + f'{len(x)}') from e"),
        ("assert x, 'one'", "assert x, 'another'"),
        (
            "try: raise Bad('a')\nexcept Bad as e: raise Bad(f'b: {e}')",
            "try: raise Bad('c')\nexcept Bad as e: raise Bad(f'd: {e}')",
        ),
    ],
)
def test_comments_layout_docstrings_and_messages_are_left_out(before, after):
    assert content_digest(before) == content_digest(after)


@pytest.mark.parametrize(
    ("template", "one", "other"),
    [
        ("def f(x):\n    cost = x + {}", "1", "99"),
        ("class A:\n    def cost(self): return {}", "1", "2"),
        ("einsum('ij, {} -> ik')", "jk", "kj"),
        ("PROMPT = 'a photo of a {}.'", "cat", "dog"),
        ("state.warn({})", "1", "2"),
        ("warn(items.{}())", "pop", "copy"),
        ("raise Found(x + {})", "1", "2"),
        ("raise Found('message', {})", "1", "2"),
        ("raise Found(x, '{}')", "l1", "l2"),
        ("raise Found(norm='{}')", "l1", "l2"),
        ("raise Found('message') from {}", "one", "None"),
        ("raise Found(f'{{items.{}()}}')", "pop", "copy"),
        ("try: raise Found('{}')\nexcept Found as found: norm = str(found)", "l1", "l2"),
        ("assert x, {}", "f(1)", "f(2)"),
        ("y = x[{}:]", "0", ""),
        ("y = {}", "0", "0.0"),
        ("y = {}", "0", "False"),
        ("y = {}", "''", "None"),
        ("def f(*, {}): pass", "a=1, b", "a, b=1"),
        ("y = {{{}}}", "**a", "None: a"),
        ("match x:\n    case {}: y = 1", "None", "False"),
    ],
)
def test_every_other_edit_counts(template, one, other):
    assert content_digest(template.format(one)) != content_digest(template.format(other))


def test_a_digest_is_the_same_in_every_version_of_python():
    source = """
class A(B, metaclass=M):
    async def f(self, a=0, /, *, b, c=None):
        return [f"{a!r:>{b}}" "\\U0001fae8" f"{c = }" for a in b[0:] if {**a, 1: ...}]
"""
    assert content_digest(source)[:16] == "18a258d153a79d87"


@pytest.fixture
def digest_of(monkeypatch):
    """Return a function that digests a module of a small stand-in for hashbench."""
    write("hashbench/a/__init__.py", "from hashbench.a.b import f as g\nfrom .other import h\n")
    write("hashbench/a/b.py", "def f(): return 1\ndef f2(): return 2\n")
    write("hashbench/a/other.py", "def h(): return 3\n")
    write("hashbench/a/inner/__init__.py", "")
    monkeypatch.setattr(sourcecode, "PACKAGE", Path("hashbench").absolute())

    def forget():
        sourcecode._read.cache_clear()
        sourcecode._entries.cache_clear()

    def digest(module):
        forget()
        return sourcecode.imported_code([module])

    yield digest
    forget()


def append(name, line):
    with open(name, "a") as file:
        file.write(f"{line}\n")


@pytest.mark.parametrize(
    "statement",
    [
        "import hashbench.a.b",
        "import hashbench.a.b as b",
        "import hashbench.a",
        "import hashbench as everything",
        "import hashbench.a.other\nhashbench.a.b.f()",
        "from hashbench import a",
        "from hashbench.a import b",
        "from hashbench.a import g",
        "from hashbench.a import *",
        "from hashbench.a.b import *",
        "from ..b import f",
        "from .. import b",
        "from .. import g as renamed",
        "def late():\n    from hashbench.a.b import f",
        "import_module('hashbench.a.b')",
    ],
)
def test_every_form_of_import_is_followed(digest_of, statement):
    write("hashbench/a/inner/user.py", statement)
    before = digest_of("hashbench.a.inner.user")
    append("hashbench/a/b.py", "ADDED = 1")
    assert digest_of("hashbench.a.inner.user") != before


def test_a_packages_other_names_do_not_count(digest_of):
    write("hashbench/a/inner/user.py", "from hashbench.a import g")
    before = digest_of("hashbench.a.inner.user")
    append("hashbench/a/other.py", "ADDED = 1")
    append("hashbench/a/__init__.py", "from hashbench.a.other import ADDED")
    assert digest_of("hashbench.a.inner.user") == before


@pytest.mark.parametrize("line", ["from hashbench.a.b import f2 as g", "g = doubled(g)", "g = 1", "seed(1)"])
def test_what_a_package_does_to_a_name_counts(digest_of, line):
    write("hashbench/a/inner/user.py", "from hashbench.a import g")
    before = digest_of("hashbench.a.inner.user")
    append("hashbench/a/__init__.py", line)
    assert digest_of("hashbench.a.inner.user") != before


@pytest.mark.parametrize("module", ["core.files", "hashing.costs", "experiment.storage"])
def test_no_module_is_exempt(digest_of, module):
    folder, name = module.split(".")
    write(f"hashbench/{folder}/__init__.py", "")
    write(f"hashbench/{folder}/{name}.py", "LIMIT = 1")
    write("hashbench/a/user.py", f"from hashbench.{module} import LIMIT")
    before = digest_of("hashbench.a.user")
    write(f"hashbench/{folder}/{name}.py", "LIMIT = 2")
    assert digest_of("hashbench.a.user") != before
