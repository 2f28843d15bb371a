"""The report as one HTML file that needs no network."""

import base64
from pathlib import Path

import jinja2

from hashbench.report.document import Document


def render(document: Document, latex: dict[str, str]) -> str:
    """`latex` holds each table's source, by its name."""
    environment = jinja2.Environment(
        autoescape=True, trim_blocks=True, lstrip_blocks=True, undefined=jinja2.StrictUndefined
    )
    environment.filters["base64"] = lambda content: base64.b64encode(content).decode()
    template = environment.from_string(Path(__file__).with_name("report.html").read_text("utf-8"))
    return template.render(document=document, latex=latex)
