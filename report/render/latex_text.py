"""Escaping plain text for LaTeX, and estimating how wide LaTeX will print it."""

import re
import unicodedata

from hashbench.report.mathematics import PIECE, around_mathematics

_TEXT_SYMBOLS = {
    "&": r"\&",
    "%": r"\%",
    "$": r"\$",
    "#": r"\#",
    "_": r"\_",
    "{": r"\{",
    "}": r"\}",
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
_MATH_COMMANDS = {
    "≥": "geq", "≤": "leq", "≠": "neq", "≈": "approx", "≡": "equiv", "≪": "ll", "≫": "gg", "∝": "propto",
    "∞": "infty", "∂": "partial", "∇": "nabla", "∈": "in", "∅": "emptyset", "∩": "cap", "⊂": "subset",
    "⊕": "oplus", "⊗": "otimes", "⊙": "odot", "÷": "div", "·": "cdot", "⋅": "cdot", "•": "bullet",
    "←": "leftarrow", "↔": "leftrightarrow", "↑": "uparrow", "↓": "downarrow", "⇒": "Rightarrow",
    "√": "surd", "∑": "Sigma", "∏": "Pi", "∆": "Delta", "‖": "|", "★": "star", "✓": "surd", "¬": "neg",
    "\N{SCRIPT SMALL L}": "ell", "\N{TILDE OPERATOR}": "sim", "\N{UNION}": "cup",
    "\N{ASTERISK OPERATOR}": "ast", "\N{GREEK SMALL LETTER FINAL SIGMA}": "varsigma",
}  # fmt: skip
_GREEK_NAMES = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi omicron pi rho sigma tau "
    "upsilon phi chi psi omega"
)
_LATIN_CAPITALS = {
    "alpha": "A", "beta": "B", "epsilon": "E", "zeta": "Z", "eta": "H", "iota": "I", "kappa": "K",
    "mu": "M", "nu": "N", "omicron": "O", "rho": "P", "tau": "T", "chi": "X",
}  # fmt: skip
"""LaTeX has no command for a Greek capital that looks like a Latin one."""
_ACCENT_COMMANDS = {
    "\N{COMBINING GRAVE ACCENT}": "`",
    "\N{COMBINING ACUTE ACCENT}": "'",
    "\N{COMBINING CIRCUMFLEX ACCENT}": "^",
    "\N{COMBINING TILDE}": "~",
    "\N{COMBINING MACRON}": "=",
    "\N{COMBINING BREVE}": "u",
    "\N{COMBINING DOT ABOVE}": ".",
    "\N{COMBINING DIAERESIS}": '"',
    "\N{COMBINING RING ABOVE}": "r",
    "\N{COMBINING DOUBLE ACUTE ACCENT}": "H",
    "\N{COMBINING CARON}": "v",
    "\N{COMBINING CEDILLA}": "c",
}
_SCRIPT_COMMANDS = {"<super>": r"\textsuperscript", "<sub>": r"\textsubscript"}
"""The keys are the words by which Unicode marks a raised or a lowered character."""

# These widths are in ems. An em is about the width of a capital M.
_EMS_BY_CHARACTERS = {
    ".,:;il[]": 0.28,
    " -fjI": 0.37,
    "()rst": 0.4,
    "cez": 0.45,
    "0123456789agokvxy*/": 0.505,
    "mM%&": 0.92,
    "W→": 1.03,
}
_LOWER_CASE_EMS = 0.56
_CAPITAL_OR_SYMBOL_EMS = 0.79
_CODE_POINT_EMS = 5.0


def _latex_by_character() -> dict[str, str]:
    """Return the LaTeX of every symbol and Greek letter that needs escaping."""
    latex = dict(_TEXT_SYMBOLS)
    for name in _GREEK_NAMES.split():
        unicode_name = name.replace("lambda", "lamda")  # Unicode spells this letter without the b.
        letter = unicodedata.lookup(f"GREEK SMALL LETTER {unicode_name}")
        latex[letter] = "$o$" if name == "omicron" else rf"$\{name}$"
        latex[letter.upper()] = _LATIN_CAPITALS.get(name, rf"$\{name.capitalize()}$")
    for character, command in _MATH_COMMANDS.items():
        latex[character] = rf"$\{command}$"
    return latex


_LATEX_BY_CHARACTER = _latex_by_character()


def escape(text: str) -> str:
    """Return LaTeX that pdflatex prints as this text. Marked mathematics stays as the user typed it.

    A character that pdflatex cannot print is shown as its code point, as in (U+4E2D).
    """
    return around_mathematics(text, _escape_plain_text)


def _escape_plain_text(text: str) -> str:
    composed = unicodedata.normalize("NFC", text)  # This joins each accent to its letter.
    return "".join(_escape_character(character) for character in composed)


def _escape_character(character: str) -> str:
    if character in _LATEX_BY_CHARACTER:
        return _LATEX_BY_CHARACTER[character]
    if character.isascii():
        return character

    # A Latin letter with an accent, such as é, is written with the accent's command.
    decomposed = unicodedata.normalize("NFD", character)
    base = decomposed[0]
    accents = decomposed[1:]
    if base.isalpha() and base.isascii() and accents in _ACCENT_COMMANDS:
        return rf"\{_ACCENT_COMMANDS[accents]}{{{base}}}"

    # A variant of other characters, such as a raised 2 or a ligature, is written with those characters.
    plain_form = unicodedata.normalize("NFKC", character)
    if plain_form != character:
        kind = unicodedata.decomposition(character).split()[0]
        command = _SCRIPT_COMMANDS.get(kind, "")
        return f"{command}{{{escape(plain_form)}}}"

    # A Greek letter with an accent loses the accent.
    if accents and base.isalpha() and base in _LATEX_BY_CHARACTER:
        return _LATEX_BY_CHARACTER[base]
    return f"(U+{ord(character):04X})"


def width(text: str) -> float:
    """Estimate the width of the text's longest line, in ems.

    The estimate errs on the wide side. It is for the font Computer Modern, which is wider than Times.
    """
    printed = PIECE.sub(_printed_symbols, text)
    return max(_line_width(line) for line in printed.split("\n"))


def _printed_symbols(mathematics: re.Match[str]) -> str:
    """Return text about as wide as a piece of mathematics. Each command counts as one capital letter."""
    source = mathematics[0][1:-1]  # The first and last characters only mark where the piece lies.
    without_markup = re.sub("[{}_^]", "", source)
    return re.sub(r"\\[a-zA-Z]+", "O", without_markup)


def _line_width(line: str) -> float:
    return sum(_character_width(character) for character in line)


def _character_width(character: str) -> float:
    if escape(character).startswith("(U+"):
        return _CODE_POINT_EMS
    for characters, ems in _EMS_BY_CHARACTERS.items():
        if character in characters:
            return ems
    if character.isascii() and character.islower():
        return _LOWER_CASE_EMS
    return _CAPITAL_OR_SYMBOL_EMS
