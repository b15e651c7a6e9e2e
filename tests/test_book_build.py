"""The literal build command, on a two-notebook book with the project's own configuration."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from zipfile import ZipFile

import pytest
from bs4 import BeautifulSoup

from crowdworth.datasets import registry

ROOT = Path(__file__).parents[1]
FILES = {
    "_toc.yml": "format: jb-book\nroot: index\nchapters:\n- file: notebooks/gain\n- file: notebooks/other\n"
    "- file: method\n- file: quote\n",
    "configs/notebooks/gain.yml": "gain: -0.25\n",
    "notebooks/other.py": """\
# %% [markdown] tags=["rests-on:pools"]
# # Other

# %%
print(1 + 1)

# %% [markdown] tags=["published-only"]
# Ours *wins*.
#
# ## A heading

# %% [markdown] tags=["published-only:study"]
# This interprets the study.

# %% tags=["remove-input"]
import matplotlib.pyplot as plt

from crowdworth.book.glue import glue_figure, show

glue_figure("race", plt.subplots()[0], alt="A race.", finding="Ours wins.")
plt.title("Shown")
show("A title.")
""",
    "book/method.md": "# Method\n\n```{rests-on} pools\n```\n\n```{published-only}\nOurs wins.\n```\n",
    "book/quote.md": "# Quote\n\n{published-only}`Ours wins. <pools>` {published-only}`It interprets.`\n",
    "notebooks/gain.py": """\
# %% [markdown]
# # Gain

# %% tags=["parameters"]
gain = 99.0
frozen = True

# %%
import matplotlib.pyplot as plt
import pandas as pd

from crowdworth.book import glue

frame = pd.DataFrame({"method": ["sum"], "gain": [gain], "questions": [12000]})
glue.glue_values(gain=gain, verdict="passed")
glue.glue_table("gains", frame, digits=2)
glue.glue_download("gains", frame)
glue.glue_figure("line", plt.subplots()[0], alt="Empty axes")
glue.glue_run_status(gain == -0.25, "The gain was changed.")
glue.glue_run_status(frozen, "The pool was changed.", "pools")
if gain < 0:
    glue.glue_download("losses", frame)

# %% [markdown] tags=["published-only"]
# The cell interprets.
""",
    "book/index.md": r"""# Home

The gain is {glue:text}`notebooks/gain.ipynb::gain:.3f` and it {glue:text}`notebooks/gain.ipynb::verdict`.
Get {download}`the fits <notebooks/glued/gains.csv>`.

:::{published-only}
The page *interprets*.
:::

$$
\ell = a + b + c + d + e + f + g + h + i + j + k + l + m + n + o + p + q + r + s + t + u + v + w + x + y
$$ (long)

```{figure} notebooks/glued/line.png
A line.
```

````{table} Gains.
```{include} notebooks/glued/gains.md
```
````
""",
}


def run(root, *arguments, **variables):
    """As on a reader's machine, even if GitHub runs the tests."""
    local = {name: value for name, value in os.environ.items() if not name.startswith("GITHUB_")}
    return subprocess.run(
        [sys.executable, *arguments],
        cwd=root,
        env=local | variables,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        check=False,
    )


def build(root, **variables):
    return run(root, "-c", "from jupyter_book.cli.main import main; main()", "build", "book/", **variables)


def executed_by_build(root, **variables):
    result = build(root, **variables)
    assert result.returncode == 0, result.stdout
    assert not re.search(r"WARNING|Warning", result.stdout), result.stdout
    return set(re.findall(r"Executed notebooks/(\w+)", result.stdout))


def page(root, name):
    return BeautifulSoup((root / f"_build/html/{name}.html").read_bytes(), "html.parser")


def edit(path, old, new):
    text = path.read_text("utf-8")
    assert old in text
    path.write_text(text.replace(old, new), "utf-8")


@pytest.fixture(scope="module")
def first_build(tmp_path_factory):
    root = tmp_path_factory.mktemp("mini") / "project"
    for folder in ("_static", "_explorer", "_search", "_templates"):
        shutil.copytree(ROOT / "book" / folder, root / "book" / folder)
    for name in ("_config.yml", "book/_toc.yml"):
        shutil.copy(ROOT / name, root / name)
    for name, text in FILES.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text, "utf-8")
    assert executed_by_build(root) == {"gain", "other"}
    return root, shutil.copytree(root, root.with_name("snapshot"))


@pytest.fixture
def book(first_build):
    """The book just after its first build, at the same path, since Sphinx's cache records it."""
    root, snapshot = first_build
    shutil.rmtree(root)
    return shutil.copytree(snapshot, root)


def test_published_run_shows_what_was_glued(book):
    home, chapter = page(book, "index"), page(book, "notebooks/gain")
    assert "The gain is −0.250 and it passed." in home.text
    assert "The page interprets." in home.text
    assert "The cell interprets." in chapter.text
    assert "Not the published run" not in home.text
    assert "99.0" not in chapter.text
    for shown in (home, chapter):
        assert [cell.text for cell in shown.article.select("td.text-right")] == ["−0.25", "12,000"]
        assert [image["alt"] for image in shown.article("img")] == ["Empty axes"]
        assert not shown.select("script[src^=http], link[href^=http]")
    assert {name: (book / name).read_text("utf-8") for name in FILES} == FILES


def test_each_figure_links_to_its_own_svg_and_pdf(book):
    def downloads(name):
        folder = (book / "_build/html" / name).parent
        return [
            (folder / link["href"]).read_bytes() for link in page(book, name).select(".figure-downloads a")
        ]

    glued_svg, glued_pdf, shown_svg, shown_pdf = downloads("notebooks/other")
    assert b"<svg" in glued_svg
    assert b"Shown" in shown_svg
    assert b"Shown" not in glued_svg
    assert glued_pdf[:4] == shown_pdf[:4] == b"%PDF"
    assert downloads("index") == downloads("notebooks/gain") != []


def test_only_a_build_on_github_links_to_the_repository_and_binder(book):
    def header_links(name):
        return [link["href"] for link in page(book, name).select(".article-header-buttons a[href]")]

    assert header_links("notebooks/gain") == []
    github = {"GITHUB_REPOSITORY": "ann/crowds", "GITHUB_SHA": "abc123"}
    assert executed_by_build(book, **github, GITHUB_SERVER_URL="https://github.com") == set()
    assert header_links("index") == ["https://github.com/ann/crowds"]
    assert set(header_links("notebooks/gain")) == {
        "https://github.com/ann/crowds",
        "https://mybinder.org/v2/gh/ann/crowds/abc123?urlpath=lab/tree/notebooks/gain.ipynb",
    }
    executed_by_build(book, **github, GITHUB_SERVER_URL="https://git.example.org")
    assert header_links("notebooks/gain") == ["https://git.example.org/ann/crowds"]


def test_the_source_on_offer_leaves_out_a_users_own_files(book):
    for name in ("forecasts.csv", "notebooks/forecasts.csv", "notebooks/mine.ipynb"):
        (book / name).write_text("private")
    executed_by_build(book)
    offered = ZipFile(book / "_build/html/crowdworth-source.zip").namelist()
    assert {f"crowdworth/{name}" for name in FILES} <= set(offered)
    assert not [name for name in offered if re.search("forecasts|mine|glued", name)]


def test_prose_edit_rereads_one_page_and_executes_nothing(book):
    edit(book / "book/index.md", "The gain is", "The gain was")
    output = build(book).stdout
    assert "Executed notebooks" not in output
    assert "0 added, 1 changed" in output
    assert "The gain was −0.250" in page(book, "index").text


def test_changed_parameter_leaves_nothing_stale_and_marks_the_pages_that_rest_on_it(book):
    edit(book / "configs/notebooks/gain.yml", "-0.25", "0.5")
    assert executed_by_build(book) == {"gain", "other"}
    home = page(book, "index")
    assert "The gain is 0.500" in home.text
    assert home.select_one("td.text-right").text == "0.50"
    assert "sum,0.5," in (book / "_build/html" / home.select_one("a.download")["href"]).read_text()
    assert not (book / "book/notebooks/glued/losses.csv").exists()
    for name in ("index", "notebooks/gain", "notebooks/other", "search"):
        assert "The gain was changed." in page(book, name).select_one(".unpublished").text
        assert "interprets" not in page(book, name).text
    assert home.select(".withheld")
    assert not page(book, "method").select(".unpublished, .withheld")


@pytest.mark.parametrize("stored", [False, True])
def test_other_results_mark_and_withhold_only_where_they_are_named(book, stored, tmp_path, monkeypatch):
    dependent = ("notebooks/other", "method", "quote")
    assert all("Ours wins." in page(book, name).article.text for name in dependent)
    assert page(book, "notebooks/other").article.img["alt"] == "A race. Ours wins."
    if stored:
        assert run(book, "-m", "crowdworth.book.build.pairs", "other").returncode == 0
        edit(book / "notebooks/other.py", "# %%\nprint", '# %% tags=["needs-public-data"]\nprint')
        monkeypatch.setenv("CROWDWORTH_DATA", str(tmp_path))
    edit(book / "configs/notebooks/gain.yml", "\n", "\nfrozen: false\n")
    assert ("other" in executed_by_build(book)) is not stored
    for name in dependent:
        assert "The pool was changed." in page(book, name).select_one(".unpublished").text
        assert "wins" not in page(book, name).article.text
    other = page(book, "notebooks/other")
    assert (other.article.img["alt"], other.article.h2.text) == ("A race.", "A heading#")
    for name in ("index", "notebooks/gain", "notebooks/other", "quote"):
        assert "interprets" in page(book, name).text
    for name in ("index", "notebooks/gain", "search"):
        assert not page(book, name).select(".unpublished, .withheld")


def test_results_that_no_notebook_reports_on_fail_the_build(book):
    edit(book / "book/quote.md", "<pools>", "<polls>")
    result = build(book)
    assert result.returncode != 0
    assert "no notebook reports on polls" in result.stdout


def test_key_that_no_notebook_glues_fails_every_time(book):
    edit(book / "notebooks/gain.py", "verdict=", "verdikt=")
    for result in (build(book), build(book)):
        assert result.returncode != 0
        assert "'verdict' not found" in result.stdout


def test_notebook_that_raises_fails_every_time(book):
    edit(book / "notebooks/other.py", "1 + 1", "1 / 0")
    for result in (build(book), build(book)):
        assert result.returncode != 0
        assert "notebooks/other failed" in result.stdout
        assert "ZeroDivisionError" in result.stdout


def test_refreshed_pair_passes_nbval_and_honours_an_edit_to_the_ipynb(book):
    refreshed = run(book, "-m", "crowdworth.book.build.pairs")
    assert refreshed.returncode == 0, refreshed.stdout
    assert len(refreshed.stdout.splitlines()) == 2
    assert "gain = -0.25\nfrozen = True\n" in (book / "notebooks/gain.py").read_text("utf-8")
    assert "injected" not in (book / "notebooks/gain.ipynb").read_text("utf-8")
    assert str(book) not in (book / "notebooks/gain.ipynb").read_text("utf-8")
    validated = run(book, "-m", "pytest", "--nbval", "--nbval-current-env", "notebooks/gain.ipynb")
    assert validated.returncode == 0, validated.stdout

    edit(book / "notebooks/other.ipynb", "1 + 1", "6 * 7")
    os.utime(book / "notebooks/other.ipynb", (0, 0))
    assert "other" in executed_by_build(book)
    assert page(book, "notebooks/other").select_one(".cell_output").text.strip() == "42"


def test_notebook_keeps_its_stored_outputs_until_its_data_appears(book, tmp_path, monkeypatch):
    def supply(text):
        for file in registry.FILES:
            (tmp_path / file.name).write_text(text)

    def nbval():
        return run(book, "-m", "pytest", "--nbval", "--nbval-current-env", "-rs", "notebooks/other.ipynb")

    shutil.copy(ROOT / "conftest.py", book)
    source = tmp_path / registry.FILES[0].name
    edit(book / "notebooks/other.py", "# %%\n", '# %% tags=["needs-public-data"]\n')
    edit(book / "notebooks/other.py", "1 + 1", f"open({str(source)!r}).read()")
    monkeypatch.setenv("CROWDWORTH_DATA", str(tmp_path))
    supply("earlier")
    assert run(book, "-m", "crowdworth.book.build.pairs", "other").returncode == 0
    stored = (book / "notebooks/other.ipynb").read_bytes()

    source.unlink()
    assert "Left notebooks/other alone" in run(book, "-m", "crowdworth.book.build.pairs", "other").stdout
    assert (book / "notebooks/other.ipynb").read_bytes() == stored
    skipped = nbval()
    assert skipped.returncode == 0, skipped.stdout
    assert re.search(r"SKIPPED.*crowdworth fetch", skipped.stdout)
    assert executed_by_build(book) == set()
    assert "stored outputs" in page(book, "notebooks/other").select_one(".note").text
    assert page(book, "notebooks/other").select_one(".cell_output").text.strip() == "earlier"
    assert page(book, "notebooks/other").article.img
    assert not page(book, "notebooks/other").select(".figure-downloads")

    supply("later")
    assert executed_by_build(book) == {"other"}
    assert "stored outputs" not in page(book, "notebooks/other").text
    assert page(book, "notebooks/other").select_one(".cell_output").text.strip() == "later"
    assert "1 failed" in nbval().stdout
