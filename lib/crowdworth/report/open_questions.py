"""The open questions as the report shows them: the pool, the way to it, and who said what."""

from typing import Any

import numpy as np
import pandas as pd

from crowdworth.panels.explaining import STEPS
from crowdworth.panels.pooling import Pooled

# Of all questions together. Each shows its heaviest forecasters, and never fewer than a dozen.
_MOST_FORECASTS_SHOWN = 40_000


def open_questions(pooled: Pooled, most_rows: int) -> list[dict[str, Any]]:
    """Whole questions, until they have `most_rows` rows. Each has its `options`, the likeliest first."""
    path = pooled.steps.filter(["average", *STEPS]).cumsum(axis=1)
    path[path.columns[-1] if len(path.columns) > 1 else "method"] = pooled.probabilities["probability"]
    rows = pooled.probabilities.assign(path=path.to_numpy().tolist())
    rows = rows.assign(option=rows.get("option", ""), number=pd.factorize(rows["question"])[0])
    rows = rows[
        rows["number"] < max(1, np.searchsorted(np.bincount(rows["number"]).cumsum(), most_rows, "right"))
    ]
    said, questions = _said(pooled, max(12, _MOST_FORECASTS_SHOWN // max(len(rows), 1))), dict[str, Any]()
    for row in rows.sort_values(["number", "probability"], ascending=[True, False]).to_dict("records"):
        question = questions.setdefault(row["question"], {"text": row["question"], "options": []})
        question["options"].append(row | {"said": said.get((row["question"], row["option"]), [])})
    return list(questions.values())


def _said(pooled: Pooled, most: int) -> dict[tuple[str, str], list[tuple[str, float]]]:
    """By question and option: the heaviest forecasters with their probabilities, from high to low."""
    rows = pooled.panel.forecasts.join(
        pooled.panel.open[["asked", "option", "other"]], on="question", how="inner"
    )
    weight = rows["forecaster"].map(pooled.forecasters.set_index("forecaster")["weight"].abs())
    rows = (
        rows.assign(weight=weight)
        .sort_values(["weight", "forecaster"], ascending=[False, True])
        .groupby("question")
        .head(most)
    )
    others = rows.assign(option=rows["other"], probability=1 - rows["probability"])[rows["other"] != ""]
    rows, said = (
        pd.concat([rows, others]).sort_values("probability", ascending=False, kind="stable"),
        dict[Any, list](),
    )
    for asked, option, name, probability in rows[["asked", "option", "forecaster", "probability"]].to_numpy():
        said.setdefault((asked, option), []).append((name, probability))
    return said
