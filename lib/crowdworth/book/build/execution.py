"""Execute notebooks through papermill, in this environment's Python."""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path
from tempfile import TemporaryDirectory

import nbformat
import papermill
from ipykernel.kernelspec import get_kernel_dict
from joblib import cpu_count
from jupyter_client.kernelspec import KernelSpec
from jupyter_client.manager import AsyncKernelManager
from nbclient.exceptions import DeadKernelError
from nbformat import NotebookNode
from traitlets.config import Config

from crowdworth.book.build.chapters import Chapter
from crowdworth.book.build.notebook_text import without_run_details
from crowdworth.book.exports import EXPORTS_VARIABLE

CONCURRENT_NOTEBOOKS = 2
# These start first, so that short ones fill the end. The first leaves the ledgers that others would wait for.
_LONGEST = ("evidence", "assumptions", "claims", "drift", "real")


class NotebookError(Exception):
    """A notebook did not run to its end."""


def execute(
    chapter: Chapter, notebook: NotebookNode, exports: Path | None = None, crowded: bool = False
) -> NotebookNode:
    """Return `notebook` with fresh outputs. Its glued files go to `exports`, if given.

    If `crowded`, it keeps to its share of the cores: more workers would only repeat their imports.
    """
    share = str(max(1, cpu_count() // CONCURRENT_NOTEBOOKS))
    limits = {"LOKY_MAX_CPU_COUNT": share, "OMP_NUM_THREADS": "1"} if crowded else {}

    class CurrentPython(AsyncKernelManager):
        """Ignores installed kernelspecs, which may point at another environment."""

        @property
        def kernel_spec(self) -> KernelSpec:
            # Shutting a kernel down interrupts it, which it would sometimes log as an error.
            quiet = get_kernel_dict(extra_arguments=["--log-level=CRITICAL"])
            return KernelSpec(**quiet, env={EXPORTS_VARIABLE: str(exports or "")} | limits)

    with TemporaryDirectory() as scratch:
        source = Path(scratch, "source.ipynb")
        nbformat.write(notebook, source)
        # Sockets in a private folder keep the kernel off the network. Windows has only TCP.
        sockets = {"transport": "ipc", "ip": str(Path(scratch, "kernel"))} if os.name == "posix" else {}
        try:
            executed = papermill.execute_notebook(
                source,
                None,
                progress_bar=False,
                kernel_manager_class=CurrentPython,
                config=Config(KernelManager=sockets),
                # papermill's own `cwd` would move this whole process, and with it the other threads.
                resources={"metadata": {"path": str(chapter.script.parent)}},
                coalesce_streams=True,
            )
        except (papermill.PapermillExecutionError, DeadKernelError) as error:
            raise NotebookError(f"notebooks/{chapter.name} failed: {error}") from None
    return without_run_details(executed)


def run_concurrently(task: Callable[[Chapter], None], chapters: Sequence[Chapter]) -> Iterator[str]:
    """Run `task` on each chapter, yielding a line as each ends. A failure cancels those still waiting."""

    def timed(chapter: Chapter) -> str:
        start = time.perf_counter()
        task(chapter)
        return f"Executed notebooks/{chapter.name} in {time.perf_counter() - start:.1f} s"

    chapters = sorted(chapters, key=lambda chapter: (*_LONGEST, chapter.name).index(chapter.name))
    pool = ThreadPoolExecutor(CONCURRENT_NOTEBOOKS)
    try:
        for future in as_completed([pool.submit(timed, chapter) for chapter in chapters]):
            yield future.result()
    finally:
        pool.shutdown(cancel_futures=True)
