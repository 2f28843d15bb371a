"""Plain text as LaTeX, and roughly how wide it is set."""

import unicodedata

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
    "²": "$^2$",
    "ß": r"\ss{}",
    "ø": r"\o{}",
    "\N{EN DASH}": "--",
    "\N{EM DASH}": "---",
    "\N{RIGHT SINGLE QUOTATION MARK}": "'",
    "\N{GREEK SMALL LETTER LAMDA}": r"$\lambda$",
    "\N{RIGHTWARDS ARROW}": r"$\to$",
}
_GREEK = "alpha beta gamma delta epsilon zeta eta theta kappa mu nu xi pi rho sigma tau phi chi psi omega"
_SPECIAL |= {unicodedata.lookup(f"GREEK SMALL LETTER {name}"): f"$\\{name}$" for name in _GREEK.split()}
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
        return f"(U+{ord(character):04X})"

    return "".join(map(one, unicodedata.normalize("NFC", text)))


def width(text: str) -> float:
    """In ems of Computer Modern, which is wider than Times. It errs on the wide side."""

    def of(character: str) -> float:
        if len(escape(character)) > 7 and escape(character).startswith("(U+"):
            return 5.0
        for characters, ems in _WIDTHS:
            if character in characters:
                return ems
        return 0.79 if character.isupper() or not character.isascii() or not character.isalnum() else 0.56

    return sum(map(of, text))


_WIDTHS = (
    (".,:;il[]", 0.28),
    (" -fjI", 0.37),
    ("()rst", 0.4),
    ("cez", 0.45),
    ("0123456789agokvxy*/", 0.505),
    ("mM%&", 0.92),
    ("W→", 1.03),
)
