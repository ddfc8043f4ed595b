"""The manual builds into a site that needs no network, and no link to it or from it is broken."""

import json
import re
import subprocess
import sys
from urllib.parse import urlsplit

import pytest
from lxml import html

import respell

FOLDERS = ("src", "workflow", "benchmarks", "profiles", "tests", ".ci", ".github", "artifacts")
TEXT = (".py", ".smk", ".yaml", ".yml", ".tsv", ".rst", ".md", ".js", ".html", ".toml", "")


@pytest.fixture(scope="module")
def site(root, tmp_path_factory):
    """With --strict, MkDocs fails at a missing file or anchor, and at a page outside its menu."""
    folder = tmp_path_factory.mktemp("site")
    command = [sys.executable, "-m", "mkdocs", "build", "--strict", "--site-dir", folder]
    built = subprocess.run(command, cwd=root, capture_output=True, text=True)
    assert built.returncode == 0, built.stderr
    return folder


def test_all_that_a_page_loads_or_links_to_is_in_the_site(site):
    pages = [page for page in site.rglob("*.html") if page.name != "404.html"]
    assert site / "results/benchmark/tables/summary.html" in pages
    for page in pages:
        for element, _, link, _ in html.parse(page).getroot().iterlinks():
            if urlsplit(link).netloc:
                assert element.tag == "a", f"{page} loads {link}"
            else:
                assert (page.parent / urlsplit(link).path).exists(), f"{page}: {link}"


def test_the_search_knows_the_sections_of_the_manual(site):
    index = json.loads((site / "search/search_index.json").read_text("utf-8"))["docs"]
    found = [entry["location"] for entry in index if "--track-changes" in entry["text"]]
    assert "docs/reference/commands.html#normalize" in found


def test_the_code_and_the_tables_name_only_pages_that_exist(root, site):
    files = [*root.iterdir(), *root.glob("results/*/tables/*.md")]
    files += [path for folder in FOLDERS for path in (root / folder).rglob("*")]
    named = {
        (path, *link)
        for path in files
        if path.is_file() and path.suffix in TEXT
        for link in re.findall(r"\b(docs/[\w/-]+)\.md(?:#([\w-]+))?", path.read_text("latin-1"))
    }
    assert root / "params.yaml" in {path for path, _, _ in named}
    for path, page, anchor in named:
        assert (site / f"{page}.html").exists(), f"{path} names {page}.md"
        anchors = html.parse(site / f"{page}.html").xpath("//@id")
        assert not anchor or anchor in anchors, f"{path} names {page}.md#{anchor}"


def test_the_picture_of_the_architecture_has_every_package(root):
    picture = (root / "docs/research/architecture.svg").read_text("utf-8")
    packages = {path.parent.name for path in root.glob("src/respell/*/__init__.py")}
    assert set(re.findall(r'class="package"[^>]*>(\w+)<', picture)) == packages


def test_the_version_is_the_same_everywhere(root):
    assert f"\nversion: {respell.__version__}\n" in (root / "CITATION.cff").read_text("utf-8")
    assert re.search(r"## (.*)", (root / "CHANGELOG.md").read_text())[1] == respell.__version__
