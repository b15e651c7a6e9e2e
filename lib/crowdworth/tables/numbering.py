"""Row numbers as questions. They can match tables only if those plainly list the same things in one order."""

from collections import Counter, defaultdict

import numpy as np
import pandas as pd

from crowdworth.tables.guesses import is_id
from crowdworth.tables.layout import Layout
from crowdworth.tables.refusals import TableError
from crowdworth.tables.values import coded_text

_COLUMNS_COMPARED = 10


class RowNumbers:
    def __init__(self) -> None:
        self._heights: Counter[str] = Counter()
        # By column that may be an id, and then by file: a hash of its values, and one of their order.
        self._hashes: dict[str, dict[str, np.ndarray]] = defaultdict(
            lambda: defaultdict(lambda: np.zeros(2, np.uint64))
        )

    def of(self, layout: Layout, chunk: pd.DataFrame, files: pd.Series, kept: np.ndarray) -> pd.Series:
        """From 1 in each file. An empty row has none, unless it is a gap in a table of one column."""
        filled = (chunk.notna() & (chunk.astype(object) != "")).any(axis=1).to_numpy() | (chunk.shape[1] == 1)
        counted, files = pd.Series(kept & filled), files.astype("str")
        numbers = files.map(self._heights) + counted.groupby(files).cumsum()
        self._heights.update(counted.groupby(files).sum().to_dict())
        for at in layout.others[:_COLUMNS_COMPARED]:
            codes, texts = coded_text(chunk.iloc[:, at])
            if is_id(layout.header[at]) or 2 * len(texts) > counted.groupby(files).sum().max():
                hashes = pd.util.hash_array(texts.to_numpy(object))[codes] * counted.to_numpy()
                both = pd.DataFrame({"values": hashes, "order": hashes * numbers.to_numpy(np.uint64)})
                for file, sums in both.groupby(files).sum().iterrows():
                    self._hashes[layout.header[at]][file] += sums.to_numpy()
        return numbers.astype("str").where(counted, "")

    def require_alignment(self) -> None:
        for name, by_file in self._hashes.items():
            values, orders = (len(set(hashes)) for hashes in zip(*by_file.values(), strict=True))
            if orders > 1 and (values == 1 or is_id(name)):
                raise TableError(
                    f"With no question column, rows are matched by number, but {name!r} differs between the "
                    f"tables. If it names the question, pass --question {name!r}; if not, --ignore {name!r}.",
                    columns={"question": name},
                )
        if len(set(self._heights.values())) > 1:
            (most, height), *_, (fewest, other) = self._heights.most_common()
            raise TableError(
                f"With no question column, rows are matched by number, but {most or 'the table'} has "
                f"{height:,} and {fewest or 'the table'} has {other:,}. Add one, or name it with --question "
                "NAME."
            )
