"""Find everything that a notebook's results depend on, and hash it."""

import ast
import glob
import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from hashlib import sha256
from importlib.util import resolve_name
from pathlib import Path
from typing import Any

import yaml
from IPython.core.inputtransformer2 import TransformerManager
from nbformat import NotebookNode

from crowdworth.book.build.chapters import Chapter
from crowdworth.book.build.notebook_text import DEFAULTS_TAG, has_tag, read_parameters, source_digest

# Packages whose attributes are imported on first use, and where those attributes live.
LAZY_EXPORTS = {"crowdworth": "crowdworth.pools"}


def fingerprint(chapter: Chapter, notebook: NotebookNode) -> str:
    """A hash that changes whenever `notebook` needs executing again."""
    return source_digest(notebook) + files_digest(input_files(chapter, notebook), chapter.root)


def files_digest(files: Iterable[Path], root: Path) -> str:
    hashes = {path.relative_to(root).as_posix(): sha256(path.read_bytes()).hexdigest() for path in files}
    return sha256(json.dumps(hashes, sort_keys=True).encode()).hexdigest()


def input_files(chapter: Chapter, notebook: NotebookNode) -> set[Path]:
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    modules = [module for cell in code for module in _imports(ast.walk(_parse(cell.source)), package="")]
    defaults = [
        node.value
        for cell in code
        if has_tag(cell, DEFAULTS_TAG)
        for node in ast.walk(_parse(cell.source))
        if isinstance(node, ast.Constant)
    ]
    files = {chapter.parameter_file, chapter.root / "requirements.txt"}
    files |= _config_files(chapter.root / "configs", [read_parameters(chapter), defaults])
    files |= _library_files(chapter.root / "lib", modules)
    return {path for path in files if path.is_file()}


def _config_files(configs: Path, parameters: Any) -> set[Path]:
    named = {path for text in _strings(parameters) for path in _matches(configs, text)}
    protocols = {
        path
        for config in named
        for text in _strings(_protocol(config))
        for folder in (configs, config.parent, configs / "protocols")
        for path in _matches(folder, text)
    }
    return named | protocols


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)


def _matches(folder: Path, text: str) -> list[Path]:
    """The files that `text` names as a path, a glob or a bare config name."""
    if Path(text).is_absolute():
        return []
    # Path.glob raises on text that is no valid pattern, and a parameter may be any text.
    names = (glob.glob(pattern, root_dir=folder, recursive=True) for pattern in (text, f"{text}.yml"))  # noqa: PTH207
    return [folder / name for found in names for name in found if (folder / name).is_file()]


def _protocol(config: Path) -> Any:
    # A malformed config is the notebook's to report.
    with suppress(yaml.YAMLError):
        if config.suffix in {".yml", ".yaml"} and isinstance(
            content := yaml.safe_load(config.read_bytes()), dict
        ):
            return content.get("protocol")
    return None


def _library_files(lib: Path, imported: Iterable[str]) -> set[Path]:
    """The modules under `lib` that these imports reach, with the data files of their packages."""
    modules: set[Path] = set()
    seen: set[str] = set()
    pending = set(imported)
    while pending:
        name = pending.pop()
        seen.add(name)
        parent = name.rpartition(".")[0]
        found = {parent} if parent else set()
        if file := _module_file(lib, name):
            modules.add(file)
            tree = _parse(file.read_text(encoding="utf-8"))
            package = name if file.stem == "__init__" else parent
            found.update(_imports(tree.body if name in LAZY_EXPORTS else ast.walk(tree), package))
        elif parent in LAZY_EXPORTS:
            source = LAZY_EXPORTS[parent]
            found.update(f"{source}.{path.stem}" for path in lib.joinpath(*source.split(".")).glob("*.py"))
        pending |= found - seen
    return modules | {path for folder in {file.parent for file in modules} for path in _package_data(folder)}


def _module_file(lib: Path, name: str) -> Path | None:
    path = lib.joinpath(*name.split("."))
    return next((file for file in (path / "__init__.py", path.with_suffix(".py")) if file.is_file()), None)


def _package_data(folder: Path) -> Iterator[Path]:
    for path in folder.iterdir():
        if path.name.startswith((".", "__pycache__")) or path.suffix == ".py":
            continue
        if path.is_file():
            yield path
        elif path.is_dir() and not (path / "__init__.py").exists():
            yield from _package_data(path)


def _imports(nodes: Iterable[ast.AST], package: str) -> Iterator[str]:
    """The dotted names that `nodes` import. `import a` counts as `from a import *`."""
    for node in nodes:
        if isinstance(node, ast.Import):
            yield from (f"{alias.name}.*" for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and (package or not node.level):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


def _parse(source: str) -> ast.Module:
    """Parse Python, or failing that IPython. A syntax error is the kernel's to report."""
    with suppress(SyntaxError):
        return ast.parse(source)
    with suppress(SyntaxError):
        return ast.parse(TransformerManager().transform_cell(source))
    return ast.parse("")
