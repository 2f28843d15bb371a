"""Reading BibTeX, and cutting an entry down to what a bibliography prints.

Reference managers add fields that hold the user's name or home folder, such as `owner` and `file`. A results
folder may go out for blind review, so those fields must not reach it.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

_PRINTED_FIELDS = re.compile(
    r"""
    author | bookauthor | editor[abc]?(type)? | translator | annotator | commentator | holder | collaboration
    | introduction | foreword | afterword | authortype | nameaddon | short(author|editor|hand|journal|series)
    | (book|main|journal|issue|event|orig|short)?(title|subtitle|titleaddon) | journal | series | chapter
    | volumes? | number | issue | part | edition | version | type | entrysubtype | pubstate
    | pages | pagetotal | numpages | (book)?pagination | eid | articleno
    | (event|orig|url)?date | year | month | day | lastaccessed
    | (orig)?(publisher|location|language) | address | venue | institution | organization | school
    | howpublished | note | addendum | langid | key | label | sort(key|name|title|year) | crossref
    | doi | url | eprint(type|class)? | archiveprefix | primaryclass | is(an|bn|mn|rn|sn|wc)
    """,
    re.VERBOSE,
)
_BLOCK_START = re.compile(r"@\s*(\w+)\s*\{")
_COMMENT_OR_FIELD = re.compile(r"""%.*|([^\s=,{}"#%]+)\s*=\s*""")
_BARE_WORD = re.compile(r"""[^\s,{}"#%]*""")
_JOIN = re.compile(r"\s*#\s*")
_DELIMITER = re.compile(r'[{}"]')
_WEB_ADDRESS = re.compile(
    r"(?i)(?:(?:https?|ftp)://(?!localhost|127\.)|doi:|(?:[\w-]+\.)+[a-z]{2,}/|www\.)\S*"
)
_LOCAL_PATH = re.compile(
    r"""
    \bfile:[/\\]
    | (?<![\w)\]$/\\*+]) /+[^\s/]+/            # /home/jane
    | (?<![\w\\]) (~\w*|\$HOME|\.\.?)[/\\]\w+[/\\.]  # ~/papers/
    | (?<![\w\\]) (~|\$HOME)/
    | \b[a-z]\\?:[/\\]+\w                      # C:\Users
    | \\\\[\w.-]+\\\w+\\                       # \\server\share\
    | \b(Users|home)[/\\][^\s/\\]+[/\\]
    """,
    re.VERBOSE | re.IGNORECASE,
)


@dataclass(frozen=True)
class _Field:
    name: str
    pieces: list[str]
    """`#` joins these into the value. Each is a {text}, a "text", a number or an abbreviation."""

    def __str__(self) -> str:
        return f"{self.name}={' # '.join(self.pieces)}"


class Bibliography:
    """The entries of a BibTeX text, and the @string abbreviations that they may use."""

    def __init__(self, text: str):
        self._abbreviations: dict[str, _Field] = {}
        self._entries: dict[str, tuple[str, str]] = {}
        for kind, body in _blocks(re.sub(r"(?m)^[ \t]*%.*", "", text)):
            if kind.lower() == "string":
                self._abbreviations |= {field.name.lower(): field for field in _fields(body)}
            elif kind.lower() not in ("comment", "preamble"):
                key, _, fields = body.partition(",")
                self._entries[key.strip()] = (kind, fields)

    @property
    def keys(self) -> list[str]:
        return list(self._entries)

    def entry(self, key: str) -> str:
        """Return an entry with its printed fields alone, after the abbreviations that those fields use."""
        kind, body = self._entries[key]
        kept = [field for field in _fields(body) if self._is_public(field)]
        used = [abbreviation for field in kept for abbreviation in self._abbreviations_in(field)]
        definitions = dict.fromkeys(f"@string{{{abbreviation}}}" for abbreviation in used)
        fields = ", ".join(map(str, kept))
        return " ".join([*definitions, f"@{kind}{{{key}, {fields}}}"])

    def _is_public(self, field: _Field) -> bool:
        name = field.name.lower()
        if not _PRINTED_FIELDS.fullmatch(name):
            return False
        value = _plain(self._expanded(field))
        if name == "url":
            return bool(_WEB_ADDRESS.match(value))
        return not _LOCAL_PATH.search(re.sub(r"(?i)(https?|ftp)://(?!localhost|127\.)\S*", "", value))

    def _abbreviations_in(self, field: _Field, outer: tuple[str, ...] = ()) -> Iterator[_Field]:
        """Yield the abbreviations that a value uses, each after those that it uses itself."""
        for name in map(str.lower, field.pieces):
            if name in self._abbreviations and name not in outer:
                yield from self._abbreviations_in(self._abbreviations[name], (*outer, name))
                yield self._abbreviations[name]

    def _expanded(self, field: _Field, outer: tuple[str, ...] = ()) -> str:
        value = ""
        for piece in field.pieces:
            name = piece.lower()
            if name in self._abbreviations and name not in outer:
                value += self._expanded(self._abbreviations[name], (*outer, name))
            else:
                value += piece.strip('"')
        return value


def clean_entry(text: str) -> str:
    """Return an entry without its private fields, its local paths and the abbreviations that it does not use.

    Cleaning a clean entry changes nothing. A text that holds no entry gives an empty string.
    """
    bibliography = Bibliography(text)
    return " ".join(bibliography.entry(key) for key in bibliography.keys)


def _blocks(text: str) -> Iterator[tuple[str, str]]:
    """Yield the kind and the body of each `@kind{body}`. A block that is never closed is skipped."""
    position = 0
    while start := _BLOCK_START.search(text, position):
        end = _end_of_group(text, start.end() - 1)
        if end:
            yield start[1], text[start.end() : end - 1]
        position = end or start.end()


def _fields(body: str) -> Iterator[_Field]:
    position = 0
    while start := _COMMENT_OR_FIELD.search(body, position):
        position = start.end()
        if not start[1]:
            continue
        pieces = [_piece_at(body, position)]
        position += len(pieces[-1])
        while join := _JOIN.match(body, position):
            pieces.append(_piece_at(body, join.end()))
            position = join.end() + len(pieces[-1])
        if all(pieces):
            yield _Field(start[1], pieces)


def _piece_at(body: str, start: int) -> str:
    if body.startswith(("{", '"'), start):
        return body[start : _end_of_group(body, start) or start]
    word = _BARE_WORD.match(body, start)
    return word[0] if word else ""


def _end_of_group(text: str, start: int) -> int | None:
    """Return the position after the brace or quote that closes the one at `start`, or None if none does."""
    closing = "}" if text[start] == "{" else '"'
    depth = 0
    for mark in _DELIMITER.finditer(text, start + 1):
        is_umlaut = text.startswith('\\"', mark.start() - 1)
        if depth == 0 and mark[0] == closing and not is_umlaut:
            return mark.end()
        if mark[0] == "{":
            depth += 1
        elif mark[0] == "}":
            depth -= 1
    return None


def _plain(value: str) -> str:
    """Undo the LaTeX that a path may be wrapped in or escaped with."""
    value = re.sub(r"\\textasciitilde\s*|\\~\{\}", "~", value)
    value = re.sub(r"\\(?!textbackslash)[A-Za-z]+\{", " ", value)
    value = re.sub(r"\$\\backslash\$|\\textbackslash\s*", r"\\", value)
    return re.sub(r"[{}]", "", value).strip()
