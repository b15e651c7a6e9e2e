"""Users' names, made fit to label a figure."""

from collections import Counter
from collections.abc import Iterable
from unicodedata import east_asian_width

from matplotlib.font_manager import FontProperties, findfont, get_font

_LONGEST = 22


def name_labels(names: Iterable[object]) -> list[str]:
    """Short, distinct labels, to be drawn with `parse_math=False`."""
    labels = [_shortened(str(name)) for name in names]
    # Our font would draw boxes.
    drawable = get_font(findfont(FontProperties())).get_charmap()
    labels = ["".join(c if ord(c) in drawable else "?" for c in label) for label in labels]
    uses = Counter(labels)
    return [label if uses[label] == 1 else f"{label} ({row})" for row, label in enumerate(labels, 1)]


def _shortened(name: str) -> str:
    """Cut the middle, since related names tend to differ at their ends."""
    room = _LONGEST // 2 if any(east_asian_width(c) in "WF" for c in name) else _LONGEST
    return name if len(name) <= room else f"{name[: room // 2]}…{name[-((room - 1) // 2) :]}"
