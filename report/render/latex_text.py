"""Plain text as LaTeX, and roughly how wide it is set."""

import re
import unicodedata

from hashbench.core.mathematics import PIECE, around_mathematics

_SPECIAL = {character: "\\" + character for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': "''",
    "`": r"\`{}",
    "[": "{[}",
    "*": "{*}",
    "±": r"$\pm$",
    "×": r"$\times$",
    "†": r"\dag{}",
    "‡": r"\ddag{}",
    "ß": r"\ss{}",
    "ø": r"\o{}",
    "\N{EN DASH}": "--",
    "\N{EM DASH}": "---",
    "\N{RIGHT SINGLE QUOTATION MARK}": "'",
    "\N{LEFT SINGLE QUOTATION MARK}": "`",
    "\N{LEFT DOUBLE QUOTATION MARK}": "``",
    "\N{RIGHT DOUBLE QUOTATION MARK}": "''",
    "\N{MINUS SIGN}": "$-$",
    "\N{HYPHEN}": "-",
    "\N{PRIME}": "$'$",
    "\N{FRACTION SLASH}": "/",
    "\N{DEGREE SIGN}": r"$^\circ$",
    "§": r"\S{}",
    "Ø": r"\O{}",
    "ł": r"\l{}",
    "Ł": r"\L{}",
    "æ": r"\ae{}",
    "Æ": r"\AE{}",
    "œ": r"\oe{}",
    "\N{LATIN SMALL LETTER DOTLESS I}": r"\i{}",
    "\N{RIGHTWARDS ARROW}": r"$\to$",
}
_MATHEMATICS = {
    "≥": "geq", "≤": "leq", "≠": "neq", "≈": "approx", "≡": "equiv", "≪": "ll", "≫": "gg", "∝": "propto",
    "∞": "infty", "∂": "partial", "∇": "nabla", "∈": "in", "∅": "emptyset", "∩": "cap", "⊂": "subset",
    "⊕": "oplus", "⊗": "otimes", "⊙": "odot", "÷": "div", "·": "cdot", "⋅": "cdot", "•": "bullet",
    "←": "leftarrow", "↔": "leftrightarrow", "↑": "uparrow", "↓": "downarrow", "⇒": "Rightarrow",
    "√": "surd", "∑": "Sigma", "∏": "Pi", "∆": "Delta", "‖": "|", "★": "star", "✓": "surd", "¬": "neg",
    "\N{SCRIPT SMALL L}": "ell", "\N{TILDE OPERATOR}": "sim", "\N{UNION}": "cup",
    "\N{ASTERISK OPERATOR}": "ast", "\N{GREEK SMALL LETTER FINAL SIGMA}": "varsigma",
}  # fmt: skip
_GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi omicron pi rho sigma tau "
    "upsilon phi chi psi omega"
)
_LATIN_LOOKS = "AB..EZH.IK.MN.O.P.T..X.."
"""For each Greek capital, the Latin one that TeX sets in its place."""
for _name, _look in zip(_GREEK.split(), _LATIN_LOOKS, strict=True):
    _small = unicodedata.lookup(f"GREEK SMALL LETTER {_name.replace('lambda', 'lamda')}")
    _SPECIAL[_small] = "$o$" if _name == "omicron" else f"$\\{_name}$"
    _SPECIAL[_small.upper()] = f"$\\{_name.capitalize()}$" if _look == "." else _look
_SPECIAL |= {character: f"$\\{command}$" for character, command in _MATHEMATICS.items()}
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327",
        "`'^~=u.\"rHvc",
        strict=True,
    )
)


def escape(text: str) -> str:
    """Text that pdflatex sets as it reads. A character that it has no glyph for shows as its code point."""

    def one(character: str) -> str:
        if character in _SPECIAL or character.isascii():
            return _SPECIAL.get(character, character)
        parts = unicodedata.normalize("NFD", character)
        if parts[0].isalpha() and parts[0].isascii() and parts[1:] in _ACCENTS:
            return f"\\{_ACCENTS[parts[1:]]}{{{parts[0]}}}"
        if (plain := unicodedata.normalize("NFKC", character)) != character:
            placing = {"<super>": r"\textsuperscript", "<sub>": r"\textsubscript"}
            return f"{placing.get(unicodedata.decomposition(character).split()[0], '')}{{{escape(plain)}}}"
        if len(parts) > 1 and parts[0].isalpha() and parts[0] in _SPECIAL:  # A Greek letter with its stress.
            return _SPECIAL[parts[0]]
        return f"(U+{ord(character):04X})"

    return around_mathematics(text, lambda plain: "".join(map(one, unicodedata.normalize("NFC", plain))))


def width(text: str) -> float:
    """In ems of Computer Modern, which is wider than Times. It errs on the wide side."""

    def of(character: str) -> float:
        if len(escape(character)) > 7 and escape(character).startswith("(U+"):
            return 5.0
        for characters, ems in _WIDTHS:
            if character in characters:
                return ems
        return 0.79 if character.isupper() or not character.isascii() or not character.isalnum() else 0.56

    symbols = PIECE.sub(lambda piece: re.sub(r"\\[a-zA-Z]+", "O", re.sub("[{}_^]", "", piece[0][1:-1])), text)
    return max(sum(map(of, line)) for line in symbols.split("\n"))


_WIDTHS = (
    (".,:;il[]", 0.28),
    (" -fjI", 0.37),
    ("()rst", 0.4),
    ("cez", 0.45),
    ("0123456789agokvxy*/", 0.505),
    ("mM%&", 0.92),
    ("W→", 1.03),
)
