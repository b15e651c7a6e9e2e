"""Write each page's passages as a script, which the search page can load even from disk.

Sphinx's own search drops numbers, and can quote a page only by fetching it.
"""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from docutils import nodes
from docutils.utils.math import tex2unichar
from sphinx.application import Sphinx
from sphinx.search.en import SearchEnglish

from crowdworth.book.build.presentation import FIGURE_DOWNLOADS

_SYMBOLS = tex2unichar.mathalpha | tex2unichar.mathbin | tex2unichar.mathop | tex2unichar.mathrel
_SYMBOLS |= {"sqrt": "√", "ln": "ln "}
_UNREAD = (nodes.raw, nodes.comment, nodes.math_block, nodes.image, nodes.system_message)


def replace_search(app: Sphinx) -> None:
    """Turn off Sphinx's search, but keep its stemmer and stop words for ours."""
    app.builder.search = False  # type: ignore[attr-defined]
    app.config.html_context["search_language_stemming_code"] = SearchEnglish.js_stemmer_code
    app.config.html_context["search_language_stop_words"] = json.dumps(sorted(SearchEnglish.stopwords))
    app.add_js_file("language_data.js")


def search_page(app: Sphinx) -> Iterator[tuple[str, dict[str, Any], str]]:
    yield "search", {"searched": sorted(app.env.found_docs)}, "search.html"


def write_passages(app: Sphinx, page: str, template: str, context: dict[str, Any], doctree: Any) -> None:
    if doctree is None:
        return
    sections = [
        {"id": section["ids"][0], "heading": _text(section[0]), "passages": list(_passages(section))}
        for section in doctree.findall(nodes.section)
    ]
    script = Path(app.outdir, "_passages", f"{page}.js")
    script.parent.mkdir(parents=True, exist_ok=True)
    script.write_text(f"bookPages.push({json.dumps({'name': page, 'sections': sections})});\n", "ascii")


def _passages(parent: nodes.Element) -> Iterator[str]:
    """Paragraphs, table rows and blocks of code, less those of subsections."""
    for child in parent.children:
        if not isinstance(child, nodes.Element) or isinstance(child, (nodes.section, *_UNREAD)):
            continue
        if isinstance(child, nodes.TextElement | nodes.row):
            yield " ".join(_text(child).split())
        else:
            yield from _passages(child)


def _text(node: nodes.Node) -> str:
    if isinstance(node, nodes.math):
        return re.sub(r"\\([a-zA-Z]+|.)|[{}]", lambda tex: _SYMBOLS.get(tex[1], ""), node.astext())
    if not isinstance(node, nodes.Element):
        return node.astext()
    joint = " " if isinstance(node, nodes.row) else ""
    is_unread = isinstance(node, _UNREAD) or FIGURE_DOWNLOADS in node["classes"]
    return "" if is_unread else joint.join(map(_text, node.children))
