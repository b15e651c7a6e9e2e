"""Where a book's files are."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Chapter:
    """One notebook of the project at `root`."""

    root: Path
    name: str

    @property
    def script(self) -> Path:
        return self.root / "notebooks" / f"{self.name}.py"

    @property
    def notebook(self) -> Path:
        return self.script.with_suffix(".ipynb")

    @property
    def parameter_file(self) -> Path:
        return self.root / "configs" / "notebooks" / f"{self.name}.yml"

    @property
    def executed(self) -> Path:
        """The build's own executed copy."""
        return self.root / "_build" / "executed" / self.name / "notebook.ipynb"

    @property
    def exports(self) -> Path:
        """The files glued by the execution that made `executed`."""
        return self.executed.with_name("exports")


def find_chapters(root: Path) -> list[Chapter]:
    return [Chapter(root, script.stem) for script in sorted((root / "notebooks").glob("*.py"))]
