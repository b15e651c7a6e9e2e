"""Run phases into a folder: reuse what is finished, resume what is not, and never replace a result."""

import json
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from filelock import FileLock
from joblib import Parallel, delayed

from crowdworth.errors import InputError
from crowdworth.study.config import Config
from crowdworth.study.ledger import MANIFEST
from crowdworth.study.provenance import file_hash, result_key, source_hashes, versions
from crowdworth.study.published import is_published
from crowdworth.study.workspace import Workspace

Progress = Callable[[int, int], None]


def run(
    configs: Sequence[Config], out: Path | str, *, jobs: int | None = None, progress: Progress | None = None
) -> dict[str, bool]:
    """Run each config into `out/<phase>/`, and return for each phase whether it had to be computed.

    `jobs` processes share the work (default: one for each core); it never changes a result.
    `progress(done, total)` is called as repetitions finish.
    """
    out, sources = Path(out).absolute(), source_hashes()
    nearest = next(path for path in (out, *out.parents) if path.exists())
    if not nearest.is_dir():
        raise InputError(f"--out: {nearest} is a file; give a folder, or a new name for one.")
    workspaces = [Workspace(config, result_key(config, sources), out) for config in _distinct(configs)]
    pending = _unfinished(workspaces)  # Refuses before anything is written.
    out.mkdir(parents=True, exist_ok=True)
    # A second run aimed at this folder waits here, and then finds the first one's results.
    with FileLock(out / ".lock"):
        pending = _unfinished(pending)
        tasks = [(workspace, repetition) for workspace in pending for repetition in workspace.prepare()]
        remaining = Counter(workspace.key for workspace, _ in tasks)

        def finish(workspace: Workspace) -> None:
            published = is_published(workspace.config)
            workspace.finish({"published": published, "sources": sources, "versions": versions()})

        for workspace in pending:
            if not remaining[workspace.key]:
                finish(workspace)
        parallel = Parallel(jobs or -1, return_as="generator")
        finished = parallel(delayed(Workspace.compute)(*task) for task in tasks) if tasks else []
        for done, (_, (workspace, _)) in enumerate(zip(finished, tasks, strict=True), 1):
            remaining[workspace.key] -= 1
            if not remaining[workspace.key]:
                finish(workspace)
            if progress:
                progress(done, len(tasks))
        with suppress(OSError):
            (out / ".unfinished").rmdir()
    return {workspace.config.phase: workspace in pending for workspace in workspaces}


def _distinct(configs: Sequence[Config]) -> list[Config]:
    by_folder: dict[str, Config] = {}
    for config in configs:
        # Folder names ignore letter case on macOS and Windows.
        if by_folder.setdefault(config.phase.lower(), config).digest() != config.digest():
            raise InputError(f"phase: two different configs are both named {config.phase}; rename one")
    return list(by_folder.values())


def _unfinished(workspaces: list[Workspace]) -> list[Workspace]:
    return [workspace for workspace in workspaces if not _is_finished(workspace)]


def _is_finished(workspace: Workspace) -> bool:
    folder = workspace.destination
    if not folder.exists():
        return False
    fix = "Choose another --out, or move or delete that folder."
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        key, files, config = manifest["key"], dict(manifest["files"]), dict(manifest["config"])
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"{folder} exists and is not a finished result. {fix}") from error
    if key != workspace.key:
        wanted = json.loads(json.dumps(workspace.config.resolved()))
        changed = [name for name in wanted if wanted[name] != config.get(name)]
        cause = f"a config with another {', '.join(changed)}" if changed else "other source code"
        raise InputError(f"{folder} holds results from {cause}. {fix}")
    for name, digest in files.items():
        if not (folder / name).is_file() or file_hash(folder / name) != digest:
            raise InputError(f"{folder / name} is missing or has changed since it was written. {fix}")
    return True
