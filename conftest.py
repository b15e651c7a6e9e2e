"""Settings that nbval's notebooks share with the tests."""

from tempfile import TemporaryDirectory

import pytest

from crowdworth.book.build.chapters import Chapter


def pytest_configure(config):
    """Start from an empty results folder, so that every result is recomputed."""
    results = TemporaryDirectory(prefix="crowdworth-results-")
    environment = pytest.MonkeyPatch()
    environment.setenv("CROWDWORTH_RESULTS", results.name)
    config.add_cleanup(results.cleanup)
    config.add_cleanup(environment.undo)


def pytest_collection_modifyitems(items):
    """Skip the cells of a notebook whose data has not been fetched."""
    for path in {item.path for item in items if item.path.suffix == ".ipynb"}:
        # Imported late, so that the library's tests run without the book's toolchain. On a fresh machine the
        # first builds the font cache, whose notice would otherwise become a cell's output.
        import matplotlib.font_manager  # noqa: F401

        from crowdworth.book.build.stored import REASON, lacks_data

        chapter = Chapter(path.parents[1], path.stem)
        if chapter.script.exists() and lacks_data(chapter):
            for item in items:
                if item.path == path:
                    item.add_marker(pytest.mark.skip(reason=f"notebooks/{chapter.name}: {REASON}"))
