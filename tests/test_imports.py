"""What the command loads, which files a result's key covers, and how the files are named."""

import ast
import subprocess
import sys
from collections import Counter

import pytest

from crowdworth.study.runs.provenance import PACKAGE, STUDY_SOURCES


@pytest.mark.parametrize("arguments", [["--help"], ["run", "--help"]])
def test_help_imports_nothing_heavy(arguments):
    command = [sys.executable, "-X", "importtime", "-c", "from crowdworth.cli import app; app()", *arguments]
    shown = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.split("|")[-1].strip().split(".")[0] for line in shown.stderr.splitlines()}
    assert "Usage:" in shown.stdout
    assert "typer" in loaded
    # Typer loads pydantic on its own, so look for our models instead.
    assert "crowdworth.study" not in shown.stderr
    assert not loaded & {"numpy", "scipy", "sklearn", "pandas", "pyarrow", "matplotlib", "joblib"}


def test_no_two_files_in_the_library_share_a_name():
    paths = [path.relative_to(PACKAGE) for path in PACKAGE.rglob("*") if path.is_file()]
    names = Counter(path.name for path in paths if not any(p.startswith((".", "__")) for p in path.parts))
    assert names["simulator.py"] == 1
    assert [name for name, count in names.items() if count > 1] == []


def imported_files(source):
    for node in ast.walk(ast.parse((PACKAGE / source).read_bytes())):
        if isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{source}: this check follows absolute imports only"
            names = [node.module, *(f"{node.module}.{alias.name}" for alias in node.names)]
        else:
            continue
        for name in names:
            stem = name.removeprefix("crowdworth.").replace(".", "/")
            if name.startswith("crowdworth"):
                yield from (
                    file for file in (f"{stem}.py", f"{stem}/__init__.py") if (PACKAGE / file).exists()
                )


def test_study_sources_are_closed_under_imports():
    reached = {file for source in STUDY_SOURCES for file in imported_files(source)}
    assert "study/twister.py" in reached
    assert reached <= set(STUDY_SOURCES)
