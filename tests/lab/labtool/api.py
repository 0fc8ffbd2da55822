"""A small OpenStack REST client on the standard library."""

import json
import urllib.error
import urllib.request

from .processes import HTTP
from .settings import CATALOG, PASSWORD, LabError

VERSIONS = {
    'nova': 'compute 2.95',
    'placement': 'placement 1.39',
    'ironic': 'baremetal 1.96',
}


class ApiError(LabError):
    def __init__(self, request, error):
        self.status, self.body = error.code, error.read().decode()
        super().__init__(
            f'{request.method} {request.full_url}: {self.status} {self.body}'
        )


def send(method, url, body=None, headers=()):
    """Send JSON, or bytes as they are; return the headers and the JSON."""
    raw = isinstance(body, bytes)
    data = body if raw or body is None else json.dumps(body).encode()
    request = urllib.request.Request(
        url,
        data,
        method=method,
        headers={
            'Content-Type': 'application/octet-stream'
            if raw
            else 'application/json',
            'Accept': 'application/json',
            **dict(headers),
        },
    )
    try:
        with HTTP.open(request, timeout=300) as response:
            return response.headers, json.loads(response.read() or 'null')
    except urllib.error.HTTPError as error:
        raise ApiError(request, error) from None
    except OSError as error:
        raise LabError(f'{method} {url}: {error}; is the lab up?') from None


class Client:
    """One user in one project: client('nova', 'GET', '/servers')."""

    def __init__(self, user='admin', project='admin'):
        domain = {'id': 'default'}
        headers, body = send(
            'POST',
            CATALOG['keystone'][1] + '/auth/tokens',
            {
                'auth': {
                    'identity': {
                        'methods': ['password'],
                        'password': {
                            'user': {
                                'name': user,
                                'domain': domain,
                                'password': PASSWORD,
                            }
                        },
                    },
                    'scope': {'project': {'name': project, 'domain': domain}},
                }
            },
        )
        self.token = headers['X-Subject-Token']
        self.project_id = body['token']['project']['id']

    def __call__(self, service, method, path, body=None):
        headers = {'X-Auth-Token': self.token}
        if service in VERSIONS:
            headers['OpenStack-API-Version'] = VERSIONS[service]
        return send(method, CATALOG[service][1] + path, body, headers)[1]
