"""Where the built book is, and which pages it should have."""

from pathlib import Path

from sphinx_external_toc.parsing import parse_toc_yaml

ROOT = Path(__file__).parents[1]
SITE = ROOT / "_build/html"
PAGES = list(parse_toc_yaml(ROOT / "_toc.yml"))
DESKTOP = {"width": 1280, "height": 900}
PHONE = {"width": 390, "height": 844}
LAID_OUT = "async () => { for (let frame = 0; frame < 3; frame++) await new Promise(requestAnimationFrame); }"
