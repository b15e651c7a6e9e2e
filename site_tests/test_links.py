from functools import cache
from pathlib import Path
from urllib.parse import unquote, urljoin, urlsplit
from urllib.request import url2pathname

import pytest
from bs4 import BeautifulSoup
from built_book import PAGES, SITE


@cache
def parsed(file):
    return BeautifulSoup(file.read_text("utf-8"), "html.parser")


@cache
def anchors(file):
    return {tag["id"] for tag in parsed(file).find_all(id=True)}


def is_broken(link, source):
    url = urlsplit(urljoin(source.as_uri(), link))
    if url.scheme != "file":
        return False
    target = Path(url2pathname(url.path))
    if not (target.is_relative_to(SITE) and target.is_file() and target.stat().st_size):
        return True
    return bool(url.fragment) and unquote(url.fragment) not in anchors(target)


@pytest.mark.parametrize("name", PAGES)
def test_links_anchors_and_downloads_lead_somewhere(name):
    source = SITE / f"{name}.html"
    assert source.exists(), f"{name} is not built. Run `make book` first."
    links = {tag["href"] for tag in parsed(source).find_all("a", href=True)}
    assert links
    assert [link for link in sorted(links) if is_broken(link, source)] == []
