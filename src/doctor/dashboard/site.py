"""The page's routes under /ui/, its headers and its refusals."""

import functools
from collections.abc import Callable
from http import HTTPStatus
from typing import Any

import flask
import markupsafe
import werkzeug
from flask.typing import ResponseReturnValue

from doctor.client.text import printable
from doctor.core import clock
from doctor.core.http import errors
from doctor.core.http.app import as_api_error
from doctor.core.http.auth import Keystone
from doctor.dashboard import advice, impact, login, paging, words
from doctor.dashboard.pages import Pages
from doctor.dashboard.projects import ProjectNames
from doctor.dashboard.reading import Api, LoginEndedError, ReadError
from doctor.drivers.logins import Logins
from doctor.profiler.page import duration

_HEADERS = {
    'Content-Security-Policy': "default-src 'none'; script-src 'self'; "
    "style-src 'self'; img-src 'self'; connect-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    'Referrer-Policy': 'same-origin',
    'X-Content-Type-Options': 'nosniff',
}


def mount(app: flask.Flask, keystone: Keystone) -> None:
    site = flask.Blueprint(
        'ui',
        __name__,
        static_folder='static',
        template_folder='templates',
        url_prefix='/ui',
    )
    logins = Logins(keystone.session)
    pages, door = Pages(ProjectNames(logins)), login.Login(logins)
    views: dict[str, Callable[..., str]] = {
        '/': pages.overview,
        '/hosts': pages.hosts,
        '/hosts/<name>': pages.host,
        '/faults': pages.faults,
        '/faults/<uuid:id>': pages.fault,
        '/maintenance': pages.maintenance,
        '/maintenance/<uuid:id>': pages.session,
        '/provisioning': pages.provisioning,
    }
    for path, view in views.items():
        guarded = _behind_login(keystone, view)
        # The cookie is for /ui/, so /ui has to lead there.
        site.add_url_rule(path, view_func=guarded, strict_slashes=path == '/')
    site.add_url_rule('/login', view_func=door.login, methods=['GET', 'POST'])
    site.add_url_rule('/logout', view_func=door.logout, methods=['POST'])
    site.add_url_rule('/<path:_>', view_func=_no_such_page)
    site.register_error_handler(Exception, _refuse)
    site.context_processor(lambda: {'now': clock.now(), 'root': login.root()})
    site.after_request(_guard)
    app.register_blueprint(site)
    _equip_templates(app)


def _equip_templates(app: flask.Flask) -> None:
    templates = app.jinja_env
    templates.trim_blocks = templates.lstrip_blocks = True
    templates.finalize = _as_text
    templates.globals.update(
        advice=advice, impact=impact, paging=paging, words=words
    )
    templates.filters['ms'] = duration


def _as_text(value: object) -> object:
    """No name may hide text, or turn the words around it backwards."""
    if isinstance(value, markupsafe.Markup) or not isinstance(value, str):
        return '' if value is None else value
    return value if value.isprintable() else printable(value)


def _behind_login(
    keystone: Keystone, view: Callable[..., str]
) -> Callable[..., str]:
    @functools.wraps(view)
    def guarded(**arguments: Any) -> str:
        if (token := login.token()) is None:
            raise LoginEndedError
        flask.g.user = keystone.identify_by(token).context
        return view(Api(token), **arguments)

    return guarded


def _no_such_page(_: str) -> str:
    raise errors.NotFoundError('there is no such page')


def _refuse(cause: Exception) -> ResponseReturnValue:
    if isinstance(cause, LoginEndedError | errors.UnauthorizedError):
        return login.send_to_form()
    error = cause if isinstance(cause, ReadError) else as_api_error(cause)
    status = HTTPStatus(error.status)
    page = flask.render_template(
        'error.html', status=status, detail=str(error)
    )
    return page, status


def _guard(response: werkzeug.Response) -> Any:
    response.headers.update(_HEADERS)
    response.headers.setdefault('Cache-Control', 'no-store')
    return response
