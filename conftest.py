"""Settings that nbval's notebooks share with the tests."""

from tempfile import TemporaryDirectory

# On a fresh machine this builds the font cache, whose notice would otherwise become a cell's output.
import matplotlib.font_manager  # noqa: F401
import pytest


def pytest_configure(config):
    """Start from an empty results folder, so that every result is recomputed."""
    results = TemporaryDirectory(prefix="crowdworth-results-")
    environment = pytest.MonkeyPatch()
    environment.setenv("CROWDWORTH_RESULTS", results.name)
    config.add_cleanup(results.cleanup)
    config.add_cleanup(environment.undo)
