"""One of Doctor's two doors: logging in, calling, and reading the reply."""

import contextlib
import itertools
import urllib.parse
from collections.abc import Iterator
from typing import Any, TypeVar

import requests
from keystoneauth1 import exceptions
from keystoneauth1.adapter import Adapter

from doctor.client.connection import TIMEOUT, Json
from doctor.client.errors import ClientError, NoAnswerError, Party

_PAGE = 1000

T = TypeVar('T')


class Door:
    def __init__(self, name: Party, adapter: Adapter) -> None:
        self._name = name
        self._adapter = adapter

    def url(self) -> str:
        self._log_in()
        with _asking(self._name):
            return str(self._adapter.get_endpoint())

    def project_id(self) -> str:
        with _asking('Keystone'):
            project_id = self._adapter.get_project_id()
        if not project_id:
            raise ClientError(
                'this needs a login that is scoped to a project; set '
                'OS_PROJECT_NAME, or project_name in clouds.yaml'
            )
        return project_id

    def call(self, method: str, path: str, **rest: Any) -> Json:
        return self.request(method, path, dict, **rest)

    def delete(self, path: str, /, **query: object) -> None:
        self.call('DELETE', path, params=query)

    def collect(
        self,
        path: str,
        key: str,
        limit: int | None,
        listed_as: str = '',
        /,
        **filters: object,
    ) -> list[Json]:
        """Every page of a list, whose items have their marker in `key`."""
        kind = listed_as or path.rpartition('/')[2]
        size = min(limit or _PAGE, _PAGE)

        def items() -> Iterator[Json]:
            query = {**filters, 'limit': size}
            while True:
                page = self.call('GET', path, params=query)[kind]
                yield from page
                if len(page) < size:
                    return
                query['marker'] = page[-1][key]

        return list(itertools.islice(items(), limit))

    def request(
        self, method: str, path: str, shape: type[T], **rest: Any
    ) -> T:
        rest.setdefault('timeout', self._adapter.session.timeout or TIMEOUT)
        self._log_in()
        with _asking(self._name):
            reply = self._adapter.request(
                path, method, raise_exc=False, **rest
            )
        with contextlib.suppress(ValueError, LookupError, TypeError):
            body: Any = {} if reply.status_code == 204 else reply.json()
            if reply.ok and isinstance(body, shape):
                return body
            if 'error_message' in body:  # on Aodh's routes
                detail = body['error_message']['faultstring']
                raise ClientError(detail, reply.status_code)
            problem = body['errors'][0]
            if problem['code'].startswith('doctor.'):  # Placement's look alike
                raise ClientError(
                    problem['detail'], problem['status'], problem['code']
                )
        raise NoAnswerError(
            self._name,
            f'{_address(reply.url)} answered {reply.status_code}, and not '
            f'as {self._name} does',
        )

    def _log_in(self) -> None:
        """Apart from the call, so that a failure is known to be Keystone's."""
        with _asking('Keystone'):
            self._adapter.get_token()


@contextlib.contextmanager
def _asking(party: Party) -> Iterator[None]:
    try:
        yield
    except exceptions.ClientException as error:
        raise NoAnswerError(party, _describe(party, error)) from error


def _describe(party: Party, error: exceptions.ClientException) -> str:
    if isinstance(error, exceptions.CatalogException):
        return f'the catalog has no {party} ({error})'
    if isinstance(error, exceptions.HttpError):
        return f'{party} refuses: {error}'
    # Three libraries wrap the socket's own words in theirs.
    where, why = '', None
    link: BaseException | None = error
    while link := link and (link.__cause__ or link.__context__):
        if isinstance(link, requests.RequestException) and link.request:
            where = f' at {_address(link.request.url or "")}'
        if isinstance(link, OSError):
            why = link.strerror or str(link)
    if why is None:
        return f'{party} cannot be used: {error}'
    return f'{party} was not reached{where} ({why})'


def _address(url: str) -> str:
    """Without a password that it may hold."""
    parts = urllib.parse.urlsplit(url)
    return f'{parts.scheme}://{parts.netloc.rpartition("@")[2]}'
