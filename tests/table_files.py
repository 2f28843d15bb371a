"""Saving a pandas table in each format that hashbench reads."""

from hypothesis import strategies as st

SUFFIXES = [".csv", ".tsv", ".csv.gz", ".jsonl", ".xlsx", ".parquet"]
_PIECES = ['"', "'", "\n", "\n\n", "#", "# ", "NA", ",", ";", "\t", " ", "é", "猫", "cat", "7", "|"]


def _is_usable(text):
    """A row that begins with # and a space may be a comment. Other tests check that it is refused."""
    return text and not text.startswith("# ")


AWKWARD_TEXTS = (
    st.lists(st.sampled_from(_PIECES), min_size=1, max_size=4).map("".join).map(str.strip).filter(_is_usable)
)
"""Cells that need quotes, or that look like a comment or a missing value."""


def save_table(frame, name):
    if name.endswith(".parquet"):
        frame.to_parquet(name, index=False)
    elif name.endswith(".jsonl"):
        frame.to_json(name, orient="records", lines=True, force_ascii=False)
    elif name.endswith(".xlsx"):
        frame.to_excel(name, index=False)
    else:
        frame.to_csv(name, index=False, sep="\t" if name.endswith(".tsv") else ",")
    return name
