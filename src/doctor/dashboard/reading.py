"""The API's own routes, called in this process with the user's token.

So the page has exactly the API's policy, and no way to write.
"""

from dataclasses import dataclass, field
from datetime import datetime
from http import HTTPStatus
from typing import Any

import flask
import werkzeug.test

from doctor.core.http import inputs, tracing
from doctor.dashboard.words import seconds_since

Json = dict[str, Any]


class ReadError(Exception):
    def __init__(self, status: int, detail: str) -> None:
        super().__init__(detail)
        self.status = status


class LoginEndedError(Exception):
    pass


@dataclass(frozen=True)
class Listing:
    """What could be read of a list. An empty one proves nothing by itself."""

    items: list[Json] = field(default_factory=list)
    truncated: bool = False
    error: ReadError | None = None

    def required(self) -> 'Listing':
        if self.error:
            raise self.error
        return self

    def ends_within(self, seconds: float, time: str, now: datetime) -> bool:
        """Whether a list, newest first, was cut before it got so old."""
        if not (self.truncated and self.items):
            return False
        return seconds_since(self.items[-1][time], now) < seconds


class Api:
    def __init__(self, token: str) -> None:
        self.token = token
        self._app = flask.current_app.wsgi_app
        self._headers = {
            'X-Auth-Token': token,
            tracing.HEADER: flask.request.environ['openstack.request_id'],
        }

    def get(self, path: str, **query: object) -> Json:
        request = werkzeug.test.EnvironBuilder(
            path,
            query_string={
                k: str(v) for k, v in query.items() if v is not None
            },
            headers=self._headers.items(),
            environ_base={'REMOTE_ADDR': flask.request.remote_addr},
        )
        response = werkzeug.Response.from_app(
            self._app, request.get_environ(), buffered=True
        )
        body: Any = response.json
        if response.status_code == HTTPStatus.UNAUTHORIZED:
            raise LoginEndedError
        if response.status_code != HTTPStatus.OK:
            raise ReadError(response.status_code, body['errors'][0]['detail'])
        return dict(body)

    def listing(
        self,
        path: str,
        key: str,
        most: int = inputs.MAX_PAGE,
        marked_by: str = 'id',
        **query: object,
    ) -> Listing:
        items: list[Json] = []
        try:
            while len(items) <= most:
                limit = min(most + 1 - len(items), inputs.MAX_PAGE)
                items += (page := self.get(path, limit=limit, **query)[key])
                if len(page) < limit:
                    break
                query['marker'] = page[-1][marked_by]
        except ReadError as error:
            return Listing(error=error)
        return Listing(items[:most], truncated=len(items) > most)

    def single(self, path: str, key: str | None = None) -> Listing:
        """An answer that has no pages: the list under `key`, or itself."""
        try:
            body = self.get(path)
        except ReadError as error:
            return Listing(error=error)
        return Listing(body[key] if key else [body])

    def details(self, path: str, ids: list[str], most: int) -> Listing:
        try:
            items = [self.get(f'{path}/{id}') for id in ids[:most]]
        except ReadError as error:
            return Listing(error=error)
        return Listing(items, truncated=len(ids) > most)
