"""Sphinx's settings for `make docs`.

The site's source is the whole repository, so that the pages' links work in the site as they do in the files.
"""

from importlib.metadata import version as installed_version

from sphinx.application import Sphinx

project = "hashbench"
release = installed_version("hashbench")
html_theme = "furo"
html_title = f"hashbench {release}"
html_show_copyright = False
html_copy_source = False
extensions = ["myst_parser"]
myst_heading_anchors = 3
myst_enable_extensions = ["html_image"]
smartquotes = False  # It would turn --flags into dashes.

root_doc = "README"
include_patterns = ["README.md", "CHANGELOG.md", "docs/*.md", "docs/**/*.md", "results/reference/*/*.md"]
exclude_patterns = [".*", "build"]

_SIDEBAR = {
    "Start here": ["docs/ideas", "docs/first-experiment", "docs/glossary"],
    "Guides": [
        "docs/guides/reproduce",
        "docs/guides/feature-files",
        "docs/guides/photographs",
        "docs/guides/own-method",
        "docs/guides/paper",
        "docs/guides/cluster",
        "docs/guides/python",
    ],
    "In detail": [
        "docs/methods",
        "docs/gallery",
        "docs/protocol",
        "docs/data-files",
        "docs/method-interface",
        "docs/results-folder",
    ],
    "Reference": [
        "docs/reference/commands",
        "docs/reference/config",
        "docs/reference/datasets",
        "docs/reference/methods",
        "docs/reference/metrics",
        "docs/reference/python",
    ],
    "Measurements": ["docs/results", "docs/performance", "docs/verified"],
    "The project": ["docs/architecture", "CHANGELOG"],
}


def _add_site_markup(app: Sphinx, page: str, source: list[str]) -> None:
    """Add the markup that only Sphinx understands, so that the files themselves stay plain Markdown."""
    if page == root_doc:
        for caption, pages in _SIDEBAR.items():
            lines = ["", "```{toctree}", ":hidden:", f":caption: {caption}", *pages, "```", ""]
            source[0] += "\n".join(lines)
    elif page.startswith("results/"):
        source[0] = "---\norphan: true\nnosearch: true\n---\n" + source[0]


def setup(app: Sphinx) -> None:
    app.connect("source-read", _add_site_markup)
