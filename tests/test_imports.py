"""What the command and the study load, and which files a result's key covers."""

import ast
import subprocess
import sys

import pytest

from crowdworth.runs.provenance import PACKAGE, STUDY_SOURCES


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


def test_the_study_needs_only_numpy_and_scipy():
    files = list((PACKAGE / "study").glob("*.py"))
    nodes = [node for file in files for node in ast.walk(ast.parse(file.read_bytes()))]
    modules = [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
    modules += [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    outside = {module.split(".")[0] for module in modules if not module.startswith("crowdworth.study.")}
    assert outside - sys.stdlib_module_names == {"numpy", "scipy"}
