"""What the study published, kept for comparison only: its 73 values, and a hash of each phase's config."""

import json
from pathlib import Path

import pandas as pd

from crowdworth.runs.config import Config

_HERE = Path(__file__).parent


def published_digests() -> dict[str, str]:
    """`Config.digest()` of each published phase, the pilot included."""
    return json.loads((_HERE / "phases.json").read_bytes())


def is_published(config: Config) -> bool:
    return published_digests().get(config.phase) == config.digest()


def published_values() -> pd.DataFrame:
    """Columns `phase`, `condition`, `quantity` and `published`, all as text, since the digits matter."""
    return pd.read_csv(_HERE / "values.csv", dtype=str, keep_default_na=False)
