"""Finishing touches to the built pages."""

import re
from pathlib import Path
from typing import Any

from docutils import nodes
from myst_nb.ext.glue.roles import PasteTextRole
from PIL import Image
from sphinx import addnodes
from sphinx.application import Sphinx

from crowdworth.book.build.withholding import is_withheld
from crowdworth.book.exports import ALT_TEXT_FIELD, FINDING_FIELD, GLUED_FOLDER, figure_id
from crowdworth.book.markdown import MINUS

FIGURE_DOWNLOADS = "figure-downloads"


class GlueText(PasteTextRole):
    """`glue:text` with an optional format: the original mistakes the key in `page::key` for one."""

    def run(self) -> tuple[list[nodes.Node], list[nodes.system_message]]:
        if re.search(r"::[^:]+$", self.text):
            self.text += ":s"
        return super().run()


def use_minus_signs(app: Sphinx, doctree: nodes.document, page: str) -> None:
    """Replace the hyphen before a glued number, but not the one in "9-1" or "stage-1"."""
    for node in doctree.findall(nodes.inline):
        if "pasted-text" in node["classes"]:
            node[:] = [nodes.Text(re.sub(r"((?<!\w)|(?<=\de))-(?=\d)", MINUS, node.astext()))]


def add_alt_text(app: Sphinx, doctree: nodes.document) -> None:
    """Give an image that has no alt text the one that `glue_figure` stored in its file."""
    for node in doctree.findall(nodes.image):
        path = Path(app.srcdir, node["uri"])
        if not node.get("alt") and path.suffix == ".png" and path.is_file():
            with Image.open(path) as image:
                alt, finding = image.info.get(ALT_TEXT_FIELD), image.info.get(FINDING_FIELD)
            if alt:
                node["alt"] = f"{alt} {finding}" if finding and not is_withheld(app.env) else str(alt)


def add_figure_downloads(app: Sphinx, doctree: nodes.document) -> None:
    """Link each figure to its SVG and PDF. One from a notebook's stored outputs has neither."""
    glued = Path(app.srcdir, "notebooks", GLUED_FOLDER)
    for image in list(doctree.findall(nodes.image)):
        png = Path(app.srcdir, image["uri"])
        if not png.is_file():
            continue
        links = nodes.paragraph(classes=[FIGURE_DOWNLOADS])
        for file in sorted(glued.glob(f"*-{figure_id(png.read_bytes())}.*"), reverse=True):
            filename = app.env.dlfiles.add_file(app.env.docname, file.relative_to(app.srcdir).as_posix())
            links += addnodes.download_reference(text=file.suffix[1:].upper(), filename=filename)
        if links.children:
            image.parent.insert(image.parent.index(image) + 1, links)


def drop_thebe(app: Sphinx, page: str, template: str, context: dict[str, Any], doctree: Any) -> None:
    """Jupyter Book always loads Thebe, which needs the network and logs an error on every page."""
    scripts = context.get("script_files", [])
    scripts[:] = [js for js in scripts if "thebe" not in f"{js.filename}{js.attributes.get('body')}"]
