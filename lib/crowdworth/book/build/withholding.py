"""Keep a page from claiming published results that this build does not have.

Notebooks report on results by name. A page says which it rests on, and a passage may name its own.
"""

import re
from collections.abc import Sequence
from html import escape
from typing import Any

from docutils import nodes
from nbformat import NotebookNode
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.util import logging
from sphinx.util.docutils import SphinxDirective, SphinxRole
from sphinx.util.nodes import split_explicit_title

from crowdworth.book.exports import STUDY

PUBLISHED_ONLY, RESTS_ON = "published-only", "rests-on"
WITHHELD = "A passage about the published results is left out here, because this is not the published run."
# Opens such a passage in a notebook, where nothing can leave it out after a reader's own run.
PREFACE = "*With the book's settings, we found this:*"
# Longer than any fence inside a cell.
_FENCE = "`" * 8

logger = logging.getLogger(__name__)


class RestsOn(SphinxDirective):
    """Names the results behind this page."""

    required_arguments, final_argument_whitespace = 1, True

    def run(self) -> list[nodes.Node]:
        page = self.env.metadata[self.env.docname]
        if PUBLISHED_ONLY in page:
            raise self.error(f"{RESTS_ON} must come before the page's first {PUBLISHED_ONLY} passage")
        page[RESTS_ON] = _reported(self.env, self.arguments[0].split())
        return []


class PublishedOnly(SphinxDirective):
    """Content that interprets the published results, and may be untrue of any others."""

    has_content, optional_arguments, final_argument_whitespace = True, 1, True

    def run(self) -> list[nodes.Node]:
        if is_withheld(self.env, "".join(self.arguments).split()):
            return [nodes.paragraph(text=WITHHELD, classes=["withheld"])]
        return self.parse_content_to_nodes()


class PublishedOnlyRole(SphinxRole):
    """The same for a few words, such as the finding in a caption. Names go at the end, in angle brackets."""

    def run(self) -> tuple[list[nodes.Node], list[nodes.system_message]]:
        has_names, text, names = split_explicit_title(self.text)
        return [] if is_withheld(self.env, names.split() if has_names else []) else [nodes.Text(text)], []


def is_withheld(env: BuildEnvironment, names: Sequence[str] = ()) -> bool:
    """Whether to leave out a passage of the page being read, which rests on `names` or else on the page's."""
    page = env.metadata[env.docname]
    names = _reported(env, names) or page.get(RESTS_ON, [STUDY])
    page.setdefault(PUBLISHED_ONLY, []).extend(names)
    return any(env.config.unpublished_reasons[name] for name in names)


def with_directives(cell: NotebookNode) -> str:
    """A Markdown cell's source, with what its tags say spelled as directives."""
    tags = [tag.partition(":") for tag in cell.metadata.get("tags", [])]
    page, passage = ([name for kind, _, name in tags if kind == key] for key in (RESTS_ON, PUBLISHED_ONLY))
    source = cell.source
    if passage:
        # Headings stay outside, since the page's structure needs them.
        parts = re.split(r"^(#{1,6} .*)", source.removeprefix(PREFACE), flags=re.MULTILINE)
        parts[::2] = [
            _directive(PUBLISHED_ONLY, passage, text) if text.strip() else "" for text in parts[::2]
        ]
        source = "\n\n".join(parts)
    return f"{_directive(RESTS_ON, page)}\n\n{source}" if page else source


def add_banner(app: Sphinx, name: str, template: str, context: dict[str, Any], doctree: Any) -> None:
    page = app.env.metadata.get(name, {})
    names = [*page.get(RESTS_ON, [STUDY]), *page.get(PUBLISHED_ONLY, [])]
    if reasons := dict.fromkeys(reason for name in names for reason in app.config.unpublished_reasons[name]):
        items = "".join(f"<li>{escape(reason)}</li>" for reason in reasons)
        context["theme_announcement"] = (
            f'<div class="unpublished"><strong>Not the published run</strong><ul>{items}</ul></div>'
        )


def _directive(kind: str, names: list[str], content: str = "") -> str:
    opening = f"{_FENCE}{{{kind}}} {' '.join(names)}\n\n{content.strip()}"
    return f"{opening.rstrip()}\n{_FENCE}"


def _reported(env: BuildEnvironment, names: Sequence[str]) -> list[str]:
    """A mistyped name would never withhold anything, so it fails the build."""
    known = env.config.unpublished_reasons
    if unknown := [name for name in names if name not in known]:
        message = f"no notebook reports on {', '.join(unknown)}; the results are {', '.join(known)}"
        logger.warning(message, location=env.docname)
    return [name for name in names if name in known]
