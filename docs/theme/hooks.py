"""Lay MkDocs's site out as the repository is, so that a link works the same in both.

The site gets the README, the manual, and whatever they link to. A linked source file or folder
gets a page of its own, since a browser would download the one and could not list the other.
"""

import posixpath
import re
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files, InclusionLevel
from mkdocs.structure.pages import Page

ROOT = Path(__file__).parents[2]
_LINK = re.compile(r"(?<=\]\()(?!\w+:)[^)#\s]+")
_SHOWN_AS_THEY_ARE = (".md", ".svg", ".png", ".css")


def on_config(config: MkDocsConfig) -> None:
    """Give each heading the anchor that GitHub gives it."""
    config.mdx_configs.setdefault("toc", {})["slugify"] = anchor


def anchor(heading: str, separator: str = "-") -> str:
    """Return GitHub's anchor of a heading."""
    return re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", separator)


def on_files(files: Files, config: MkDocsConfig) -> Files:
    """Put the manual under its paths in the repository, and follow its links."""
    site = Files(file for file in files if file.src_dir != config.docs_dir)
    waiting = [ROOT / "README.md", ROOT / "docs/theme/style.css", *ROOT.glob("docs/**/*.md")]
    while waiting:
        path = waiting.pop()
        name = path.relative_to(ROOT).as_posix() + _ending(path)
        if name in site.src_uris or not path.exists():  # MkDocs reports a link that leads nowhere.
            continue
        is_manual = name.startswith("docs/")
        inclusion = InclusionLevel.INCLUDED if is_manual else InclusionLevel.NOT_IN_NAV
        source = {"content": _page_of(path)} if _ending(path) else {"abs_src_path": str(path)}
        site.append(file := File.generated(config, name, inclusion=inclusion, **source))
        if file.is_documentation_page() and (path.is_dir() or path.suffix == ".md"):
            waiting += [_target(name, link) for link in _LINK.findall(file.content_string)]
    return site


def on_page_markdown(markdown: str, page: Page, **_: object) -> str:
    """Point each link to a source file or a folder at its page."""
    return _LINK.sub(
        lambda link: link[0].rstrip("/") + _ending(_target(page.file.src_uri, link[0])), markdown
    )


def on_page_content(html: str, **_: object) -> str:
    """Set what the reader types apart from the answer."""
    return re.sub(r'(?m)(?:^|(?<=language-console">))\$ .*', r"<b>\g<0></b>", html)


def _target(page: str, link: str) -> Path:
    return ROOT / posixpath.normpath(posixpath.join(posixpath.dirname(page), link))


def _ending(path: Path) -> str:
    if path.is_dir():
        return "/index.md"
    return "" if path.suffix in _SHOWN_AS_THEY_ARE else ".md"


def _page_of(path: Path) -> str:
    if path.is_dir():
        names = sorted(one.name for one in path.iterdir() if one.is_file() and one.suffix != ".tex")
        body = "\n".join(f"- [{name}]({name})" for name in names)
    else:
        body = f"````\n{path.read_text('utf-8')}\n````"
    return f"# `{path.relative_to(ROOT).as_posix()}`\n\n{body}\n"
