"""Writing the report as one HTML file that needs no network."""

import base64
from pathlib import Path

import jinja2

from hashbench.report.document import Document


def render(document: Document, latex: dict[str, str]) -> str:
    """Return the report as HTML. The argument `latex` maps each table's name to its LaTeX source."""
    environment = jinja2.Environment(
        autoescape=True, trim_blocks=True, lstrip_blocks=True, undefined=jinja2.StrictUndefined
    )
    environment.filters["base64"] = _to_base64
    template_source = Path(__file__).with_name("report.html").read_text("utf-8")
    template = environment.from_string(template_source)
    return template.render(document=document, latex=latex)


def _to_base64(content: bytes) -> str:
    """Return a picture's bytes as text, so that the page can hold the picture itself."""
    return base64.b64encode(content).decode()
