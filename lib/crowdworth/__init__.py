"""Pool forecasts from people or models that share evidence."""

from importlib import import_module
from typing import Any

# Imported on first use, so that the command line starts without scikit-learn.
_HOMES = {
    "backtest": "crowdworth.panels.backtesting",
    "broken_worlds": "crowdworth.robustness.frozen",
    "choose_team": "crowdworth.panels.teams",
    "compare": "crowdworth.robustness.comparison",
    "plot_comparison": "crowdworth.figures.comparison",
    "pool_crowd": "crowdworth.panels.pooling",
    "predict_crowd": "crowdworth.panels.pooling",
    "read_panel": "crowdworth.panels.reading",
    "write_results": "crowdworth.report.folder",
    "Backtest": "crowdworth.panels.backtesting",
    "Crowd": "crowdworth.study.simulator",
    "Options": "crowdworth.panels.options",
    "Panel": "crowdworth.panels.panel",
    "Pooled": "crowdworth.panels.pooling",
    "Predicted": "crowdworth.panels.pooling",
    "Stream": "crowdworth.study.streams",
    "Team": "crowdworth.panels.teams",
    "ReadingOptions": "crowdworth.tables.settings",
    "InputError": "crowdworth.errors",
    "Pool": "crowdworth.pools.base",
    "CrowdPool": "crowdworth.pools.crowd",
    "Guarded": "crowdworth.pools.crowd",
    "Resampled": "crowdworth.pools.crowd.resampling",
    "FittedExtremizing": "crowdworth.pools.rules",
    "GeometricOdds": "crowdworth.pools.rules",
    "MeanPool": "crowdworth.pools.rules",
    "MedianPool": "crowdworth.pools.rules",
    "NeymanRoughgarden": "crowdworth.pools.rules",
    "ScalarDiscount": "crowdworth.pools.learned",
    "SourceGroups": "crowdworth.pools.learned",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'crowdworth' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
