import itertools
import re
from urllib.parse import urlsplit

from tests.docs.pages import ROOT, each_page, tokens


def links(page):
    found = (t.attrs.get('href') or t.attrs.get('src') for t in tokens(page))
    return [link for link in found if link and not urlsplit(link).scheme]


def anchors(page):
    """As GitHub makes them of the headings."""
    return {
        re.sub(r'[^\w -]', '', title.content.lower()).replace(' ', '-')
        for token, title in itertools.pairwise(tokens(page))
        if token.type == 'heading_open'
    }


@each_page
def test_links_lead_somewhere(page):
    def resolves(link):
        path, _, anchor = link.partition('#')
        target = page.parent / path if path else page
        return target.exists() and (not anchor or anchor in anchors(target))

    assert [link for link in links(page) if not resolves(link)] == []


def test_the_readme_leads_to_every_page():
    pages = {f'docs/{page.name}' for page in ROOT.glob('docs/*.md')}

    assert pages - set(links(ROOT / 'README.md')) == set()
