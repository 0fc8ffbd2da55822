"""Real Chromium, and a visitor of Doctor's web page."""

import contextlib
import os

from playwright import sync_api

from tests.support.senders import program

PATIENCE_MS = 60_000
_OFFLINE = [
    '--disable-background-networking',
    '--disable-component-update',
    '--disable-gpu',
    '--disable-quic',
    '--disable-sync',
    '--no-first-run',
]


@contextlib.contextmanager
def chromium():
    path = program('chromium', 'chromium')
    sync_api.expect.set_options(timeout=PATIENCE_MS)
    with (
        sync_api.sync_playwright() as playwright,
        playwright.chromium.launch(
            executable_path=path,
            args=_OFFLINE,
            chromium_sandbox=os.geteuid() != 0,  # root cannot have it
        ) as browser,
    ):
        yield browser


class Visitor:
    """It notes all that a page should never do, in `misdeeds`."""

    def __init__(self, browser, api, **context):
        self.root = f'{api}/ui/'
        self.misdeeds = []
        self.context = browser.new_context(**context)
        self.context.set_default_timeout(PATIENCE_MS)
        self.page = page = self.context.new_page()
        page.on('pageerror', self.misdeeds.append)
        page.on('console', self._note_violation)
        page.on('request', self._note_stray)

    def log_in(self, credentials, page=''):
        self.open(page)
        for name, key in (
            ('user', 'username'),
            ('password', 'password'),
            ('project', 'project_name'),
        ):
            self.page.fill(f'[name={name}]', credentials[key])
        with self.page.expect_navigation():
            self.page.get_by_role('button', name='Log in').click()
        return self.page

    def open(self, page=''):
        return self.page.goto(self.root + page)

    def verdict(self, word):
        """The overview's answer to the question that has this word."""
        return self.page.locator(f'.verdict[aria-label*="{word}"]')

    def command(self, start):
        shown = self.page.locator('.command', has_text=start)
        return shown.first.inner_text()

    def _note_violation(self, message):
        if 'Content Security Policy' in message.text:
            self.misdeeds.append(message.text)

    def _note_stray(self, request):
        if not request.url.startswith(self.root.rstrip('/')):
            self.misdeeds.append(f'asked for {request.url}')
