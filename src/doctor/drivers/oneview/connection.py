"""HTTPS to the appliance: one login, pages, and errors."""

import contextlib
import threading
import urllib.parse
from collections.abc import Iterator
from http import HTTPStatus
from typing import Any

import requests

from doctor.drivers.oneview.errors import (
    NoAnswerError,
    NotFoundError,
    RefusedError,
)
from doctor.drivers.oneview.options import Settings

Json = dict[str, Any]

_LOGIN = '/rest/login-sessions'
_PAGE = 500  # the appliance may give fewer
_MAX_DETAIL_LENGTH = 300


class Connection:
    """Safe to share between threads. Only a 401 makes it send a call again."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._http = requests.Session()
        self._http.headers.update(
            {
                'X-API-Version': str(settings.api_version),
                'Accept': 'application/json',
                'Content-Type': 'application/json',
            }
        )
        self._logging_in = threading.Lock()
        self._session: str | None = None

    def get(self, uri: str) -> Json:
        with reading():
            return dict(self.call('GET', uri).json())

    def members(self, uri: str, **query: str) -> list[Json]:
        first = {'start': 0, 'count': _PAGE, **query}
        encoded = urllib.parse.urlencode(first, quote_via=urllib.parse.quote)
        following: str | None = f'{uri}?{encoded}'
        found: list[Json] = []
        seen = set()
        # A last page may name itself as the next.
        while following and following not in seen:
            page = self.get(following)
            with reading():
                found += page['members']
                seen |= {following, page.get('uri')}
            following = page.get('nextPageUri')
        return found

    def call(
        self, method: str, uri: str, body: Json | None = None
    ) -> requests.Response:
        session = self._log_in(unless_other_than=None)
        reply = self._send(method, uri, body, session)
        if reply.status_code == HTTPStatus.UNAUTHORIZED:
            session = self._log_in(unless_other_than=session)
            reply = self._send(method, uri, body, session)
        if reply.status_code < HTTPStatus.MULTIPLE_CHOICES:
            return reply
        detail = f'{method} {uri.partition("?")[0]}: {self._complaint(reply)}'
        problem = f'OneView answered {reply.status_code} to {detail}'
        if reply.status_code == HTTPStatus.NOT_FOUND:
            raise NotFoundError(problem)
        raise (RefusedError if _is_no(reply) else NoAnswerError)(problem)

    def log_out(self) -> None:
        """An appliance has only so many sessions, and keeps each for a day."""
        with self._logging_in, contextlib.suppress(NoAnswerError):
            session, self._session = self._session, None
            if session:
                self._send('DELETE', _LOGIN, None, session)

    def quote(self, text: object) -> str:
        """The appliance's own words, made fit for a log or a reply."""
        words = str(text)
        for secret in filter(None, (self._settings.password, self._session)):
            words = words.replace(secret, '***')
        return ' '.join(words.split())[:_MAX_DETAIL_LENGTH]

    def _log_in(self, unless_other_than: str | None) -> str:
        """Of the threads that find a session expired, one replaces it."""
        with self._logging_in:
            if self._session in (None, unless_other_than):
                self._session = None
                self._session = self._new_session()
            assert self._session is not None
            return self._session

    def _new_session(self) -> str:
        settings = self._settings
        body = {
            'userName': settings.username,
            'password': settings.password,
            'loginMsgAck': True,
        }
        if settings.login_domain:
            body['authLoginDomain'] = settings.login_domain
        reply = self._send('POST', _LOGIN, body, session=None)
        if reply.status_code == HTTPStatus.OK:
            with reading():
                return str(reply.json()['sessionID'])
        # Never NotFoundError, which would read as "no such server". And not
        # the message, which may quote the request in any spelling.
        raise (RefusedError if _is_no(reply) else NoAnswerError)(
            f'OneView answered {reply.status_code} to the login of '
            f'{settings.username}: {self._complaint(reply, "errorCode")}'
        )

    def _send(
        self, method: str, uri: str, body: Json | None, session: str | None
    ) -> requests.Response:
        # Whatever host a link names, the session goes to the appliance alone.
        with reading():
            link = urllib.parse.urlsplit(uri)
        try:
            return self._http.request(
                method,
                f'{self._settings.url}/{link.path.lstrip("/")}',
                params=link.query,
                json=body,
                headers={'auth': session} if session else {},
                timeout=self._settings.timeout,
                verify=self._settings.ca_file or True,
                allow_redirects=False,
            )
        except OSError as error:
            cause = getattr(next(iter(error.args), None), 'reason', error)
            raise NoAnswerError(
                f'OneView is out of reach: {self.quote(cause)}'
            ) from None

    def _complaint(
        self, reply: requests.Response, key: str = 'message'
    ) -> str:
        try:
            return self.quote(reply.json()[key])
        except (LookupError, TypeError, ValueError):
            return "the reply is not OneView's own"  # a proxy's, say


@contextlib.contextmanager
def reading() -> Iterator[None]:
    try:
        yield
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise NoAnswerError(
            f'OneView sent a reply that cannot be read: {type(error).__name__}'
        ) from None


def _is_no(reply: requests.Response) -> bool:
    status = reply.status_code
    return status // 100 == 4 and status != HTTPStatus.REQUEST_TIMEOUT
