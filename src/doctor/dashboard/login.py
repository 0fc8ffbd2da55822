"""Logging in and out. The cookie is the token, so any replica can serve."""

import logging
import re
import urllib.parse
from http import HTTPStatus

import flask
import werkzeug

from doctor.core.http.errors import ForbiddenError
from doctor.drivers.logins import (
    Credentials,
    KeystoneDownError,
    LoginRefusedError,
    Logins,
)

LOG = logging.getLogger(__name__)

COOKIE = 'doctor_login'
_TOKEN = re.compile(r'[!-~]+')
# No colon, backslash or leading slash, so it cannot lead out of the page.
_OWN_PAGE = re.compile(r'[a-z]+(/[\w%~-][\w%~.-]*)?(\?[\w%~.+=&-]*)?', re.A)
_NOTICES = {
    'ended': 'Your login has ended.',
    'out': 'You have logged out.',
    'unrevoked': 'You have logged out here, but Keystone did not answer, so '
    'the token stays valid until it expires.',
}


def token() -> str | None:
    found = flask.request.cookies.get(COOKIE, '')
    return found if _TOKEN.fullmatch(found) else None


def root() -> str:
    return flask.url_for('ui.overview')


def send_to_form() -> werkzeug.Response:
    """It leads back to the page that was asked for."""
    request = flask.request
    page = urllib.parse.quote(request.path.removeprefix('/ui/'))
    if query := urllib.parse.urlencode(request.args):
        page += f'?{query}'
    notice = 'ended' if token() else None
    url = flask.url_for('ui.login', next=page or None, notice=notice)
    return flask.redirect(url, HTTPStatus.SEE_OTHER)


class Login:
    def __init__(self, logins: Logins) -> None:
        self._logins = logins

    def login(self) -> werkzeug.Response:
        if flask.request.method != 'POST':
            return _form(_NOTICES.get(flask.request.args.get('notice', '')))
        _require_own_form()
        credentials = _credentials()
        if not all(credentials):
            problem = 'Give a user, a password and a project.'
            return _form(problem, HTTPStatus.BAD_REQUEST)
        try:
            issued = self._logins.log_in(credentials)
        except LoginRefusedError as error:
            return _form(str(error), HTTPStatus.FORBIDDEN)
        except KeystoneDownError as error:
            LOG.warning('A login could not reach Keystone: %s', error)
            problem = 'Keystone does not answer, so nobody can log in now.'
            return _form(problem, HTTPStatus.SERVICE_UNAVAILABLE)
        page = flask.request.args.get('next', '')
        url = root() + (page if _OWN_PAGE.fullmatch(page) else '')
        return _redirect(url, issued)

    def logout(self) -> werkzeug.Response:
        _require_own_form()
        notice = 'out'
        try:
            if own := token():
                self._logins.log_out(own)
        except KeystoneDownError as error:
            LOG.warning('A token could not be revoked: %s', error)
            notice = 'unrevoked'
        return _redirect(flask.url_for('ui.login', notice=notice), '')


def _credentials() -> Credentials:
    form = flask.request.form
    domain = form.get('user_domain', '').strip() or 'Default'
    return Credentials(
        username=form.get('user', '').strip(),
        password=form.get('password', ''),
        project_name=form.get('project', '').strip(),
        user_domain_name=domain,
        project_domain_name=form.get('project_domain', '').strip() or domain,
    )


def _form(notice: str | None, status: int = 200) -> werkzeug.Response:
    page = flask.render_template(
        'login.html', notice=notice, failed=status > 200
    )
    return flask.Response(page, status)


def _redirect(url: str, token: str) -> werkzeug.Response:
    response = flask.redirect(url, HTTPStatus.SEE_OTHER)
    response.set_cookie(
        COOKIE,
        token,
        max_age=None if token else 0,
        path=root(),
        secure=flask.request.is_secure,
        httponly=True,
        samesite='Lax',  # so that a link in a pager's message works
    )
    return response


def _require_own_form() -> None:
    """A browser says where a form came from, in one header or the other."""
    request = flask.request
    if site := request.headers.get('Sec-Fetch-Site'):
        is_own = site in ('same-origin', 'none')
    else:
        origin = request.origin
        is_own = origin is None or origin.partition('://')[2] == request.host
    if not is_own:
        raise ForbiddenError('this form was sent from another site')
