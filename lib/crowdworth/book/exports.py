"""The names by which a notebook's kernel hands things to the build."""

from hashlib import sha256

EXPORTS_VARIABLE = "CROWDWORTH_EXPORTS"
# A line of JSON for each report: the name of some results, and why they are not as published, or null.
STATUS_FILE = ".status"
# The results that a page rests on, unless it names others.
STUDY = "study"
ALT_TEXT_FIELD = "Description"
FINDING_FIELD = "Comment"
# The folder of book/notebooks/ in which pages find the exports.
GLUED_FOLDER = "glued"


def figure_id(png: bytes) -> str:
    """What ends the names of a figure's SVG and PDF. A page knows a notebook's figure only by its PNG."""
    return sha256(png).hexdigest()[:8]
