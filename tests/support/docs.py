"""The project's Markdown pages, taken apart."""

import os
import re
import subprocess
from functools import cache
from pathlib import Path

from markdown_it import MarkdownIt

from tests.support.installed import COMMAND

ROOT = Path(__file__).parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*/*.md")])


@cache
def tokens(page):
    blocks = MarkdownIt().enable("table").parse(page.read_text())
    return [token for block in blocks for token in (block, *(block.children or ()))]


def blocks(page, language):
    return [t.content for t in tokens(page) if t.type == "fence" and t.info == language]


def spans(page):
    return [token.content for token in tokens(page) if token.type == "code_inline"]


def shell_lines(page):
    text = "".join(blocks(page, "sh")).replace("\\\n", " ")
    return [line for line in text.splitlines() if line.strip()]


def links(page):
    """Those that stay within the project."""
    targets = (token.attrs.get("href") or token.attrs.get("src") for token in tokens(page))
    in_html = re.findall(r'<img src="([^"]+)"', page.read_text())
    return [target for target in (*targets, *in_html) if target and "://" not in target]


def anchors(page):
    """As GitHub makes them of the headings."""
    found = tokens(page)
    titles = (found[i + 1].content for i, token in enumerate(found) if token.type == "heading_open")
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles}


def type_in(line, folder, address):
    line = line.replace("localhost:8741", address).replace("curl ", "curl --fail-with-body -N ")
    if "/v1/events" in line:  # a stream has no end, so its first line will do
        line = f"grep -m 1 ^event: <({line} 2>&-)"
    env = {"HOME": str(folder), "PATH": f"{COMMAND.parent}:{os.environ['PATH']}"}
    script = f"TOKEN=$(cat ~/.local/share/earsight/token)\n{line}"
    done = subprocess.run(["bash", "-c", script], env=env, cwd=folder, capture_output=True)
    assert done.returncode == 0, (line, done.stdout, done.stderr)
