"""Keep a book built from changed parameters from claiming the published results."""

import re
from html import escape
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util.docutils import SphinxDirective, SphinxRole

PUBLISHED_ONLY = "published-only"
WITHHELD = "A passage about the published results is left out here, because this is not the published run."


class PublishedOnly(SphinxDirective):
    """Content that interprets the published results, and may be untrue of any others."""

    has_content = True

    def run(self) -> list[nodes.Node]:
        if self.config.unpublished_reasons:
            return [nodes.paragraph(text=WITHHELD, classes=["withheld"])]
        return self.parse_content_to_nodes()


class PublishedOnlyRole(SphinxRole):
    """The same for a few words, such as the finding in a caption."""

    def run(self) -> tuple[list[nodes.Node], list[nodes.system_message]]:
        return [] if self.config.unpublished_reasons else [nodes.Text(self.text)], []


def withheld_cell(source: str) -> str:
    """Withhold a Markdown cell, but for its headings, which the page's structure needs."""
    headings = re.findall(r"^#{1,6} .*", source, flags=re.MULTILINE)
    return "\n\n".join([*headings, f"```{{{PUBLISHED_ONLY}}}\n```"])


def add_banner(app: Sphinx, page: str, template: str, context: dict[str, Any], doctree: Any) -> None:
    if reasons := app.config.unpublished_reasons:
        items = "".join(f"<li>{escape(reason)}</li>" for reason in reasons)
        context["theme_announcement"] = (
            f'<div class="unpublished"><strong>Not the published run</strong><ul>{items}</ul></div>'
        )
