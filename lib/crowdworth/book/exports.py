"""The names by which a notebook's kernel hands things to the build."""

EXPORTS_VARIABLE = "CROWDWORTH_EXPORTS"
# A line of JSON for each report: the name of some results, and why they are not as published, or null.
STATUS_FILE = ".status"
# The results that a page rests on, unless it names others.
STUDY = "study"
ALT_TEXT_FIELD, FINDING_FIELD = "Description", "Comment"
