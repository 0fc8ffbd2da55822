"""The manual's pages, as Markdown reads them."""

from pathlib import Path

import pytest
from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
PAGES = [
    ROOT / 'README.md',
    ROOT / 'tests/lab/README.md',
    *sorted(ROOT.glob('docs/*.md')),
]

each_page = pytest.mark.parametrize(
    'page', PAGES, ids=lambda page: str(page.relative_to(ROOT))
)


def tokens(page):
    for token in MarkdownIt().enable('table').parse(page.read_text()):
        yield token
        yield from token.children or ()


def code(page):
    """Its blocks and spans of code, but for the diagrams."""
    return [
        token.content
        for token in tokens(page)
        if token.type in ('fence', 'code_block', 'code_inline')
        and token.info != 'mermaid'
    ]
