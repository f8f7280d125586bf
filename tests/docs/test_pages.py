"""The docs' examples run, their links lead somewhere, and they leave out no public name."""

import re
import sys
from pathlib import Path

import cukiln
import pytest
from support import ROOT, finish, start

from docs import pages


@pytest.mark.parametrize("page", pages.PAGES, ids=lambda page: page.name)
def test_a_pages_examples_run_and_its_links_hold(page):
    finish(start([sys.executable, pages.__file__, page, "--no-gpu"]))
    for target, _, anchor in (link.partition("#") for link in re.findall(r"\]\(([^):]+)\)", page.read_text())):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", list(filter(pages.needs_gpu, pages.PAGES)), ids=lambda page: page.name)
def test_a_page_that_needs_a_gpu_defines_each_name_that_it_uses(page):
    code = "\n".join(text for language, text in pages.blocks_of(page) if language == "python")
    Path("page.py").write_text(code)
    finish(start([sys.executable, "-m", "ruff", "check", "--isolated", "--no-cache", "--select=F821", "page.py"]))


def test_each_page_is_linked_from_an_index():
    indexes = (ROOT / "README.md").read_text() + (ROOT / "docs" / "architecture.md").read_text()
    assert [page.name for page in pages.PAGES[1:] if f"{page.name})" not in indexes] == []


def test_every_public_name_and_setting_is_in_the_docs():
    settings = re.findall(r'^    \{"(\w+)",', (ROOT / "src/resolve/settings.cpp").read_text(), re.M)
    for page, names in [
        ("reference.md", [*cukiln.__all__, *cukiln.torch.__all__]),
        ("settings.md", [f"CUKILN_{name.upper()}" for name in settings]),
        ("operators.md", cukiln.ops.__all__),
    ]:
        assert set(names) - set(re.findall(r"\w+", (ROOT / "docs" / page).read_text())) == set()
    assert len(settings) > 10


def test_the_figures_are_those_of_the_results():
    finish(start([sys.executable, ROOT / "benchmarks" / "report.py", "--check"]))
