"""Every request has an id, in its answer and in all that it logs."""

import logging
import re
import urllib.parse

import flask
from oslo_context.context import RequestContext

LOG = logging.getLogger(__name__)

HEADER = 'X-Openstack-Request-Id'
_WELL_FORMED = re.compile(r'req-[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}')
_LONGEST_PATH = 300


def begin() -> None:
    """As in all OpenStack, the caller's own id becomes the global one."""
    given = flask.request.headers.get(HEADER, '').lower()
    # It becomes the thread's context, where oslo.log looks for the ids.
    context = RequestContext(
        global_request_id=given if _WELL_FORMED.fullmatch(given) else None
    )
    # The context that a token gives takes them from here.
    flask.request.environ.update(
        {
            'openstack.request_id': context.request_id,
            'openstack.global_request_id': context.global_request_id,
        }
    )


def end(response: flask.Response) -> flask.Response:
    request, status = flask.request, response.status_code
    response.headers[HEADER] = request.environ['openstack.request_id']
    is_routine = request.method in ('GET', 'HEAD') and status < 400
    # Without the query, which may hold a token.
    path = urllib.parse.quote(request.path[:_LONGEST_PATH])
    LOG.log(
        logging.DEBUG if is_routine else logging.INFO,
        '%s %s %s: %d',
        request.remote_addr,
        request.method,
        path,
        status,
    )
    return response
