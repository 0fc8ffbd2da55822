"""Tokens, as keystonemiddleware checks them for a service behind it."""

import pytest
from keystoneauth1.identity import v3
from keystoneauth1.session import Session
from keystonemiddleware.auth_token import AuthProtocol
from oslo_config import cfg
from werkzeug import Request, Response
from werkzeug.test import Client


@Request.application
def echo_identity(request):
    names = 'X-User-Name', 'X-Project-Id', 'X-Roles'
    headers = {name: request.headers.get(name) or '' for name in names}
    return Response(headers=headers)


@pytest.fixture(scope='module')
def ask(cloud):
    """Call a guarded service with a token; it answers with who called."""
    conf = cfg.ConfigOpts()
    conf([], default_config_files=[], default_config_dirs=[])
    credentials = cloud.credentials('doctor')
    options = credentials | {
        'oslo_config_config': conf,
        'auth_type': 'password',
        'www_authenticate_uri': credentials['auth_url'],
    }
    client = Client(AuthProtocol(echo_identity, options))
    return lambda token: client.get('/', headers={'X-Auth-Token': token})


def log_in(credentials):
    return Session(v3.Password(**credentials)).get_token()


def test_a_tenants_token_names_its_project_and_roles(cloud, ask):
    caller = ask(log_in(cloud.credentials('tenant-a'))).headers

    assert caller['X-User-Name'] == 'user-a'
    assert caller['X-Project-Id'] == cloud.project_id('tenant-a')
    assert set(caller['X-Roles'].split(',')) == {'member', 'reader'}


def test_doctors_token_has_the_admin_and_service_roles(cloud, ask):
    caller = ask(log_in(cloud.credentials('doctor'))).headers

    assert {'admin', 'service'} <= set(caller['X-Roles'].split(','))


def test_an_unscoped_token_has_no_project_until_it_is_traded(cloud, ask):
    credentials = cloud.credentials('tenant-a')
    scope = {
        name: credentials.pop(name)
        for name in ('project_name', 'project_domain_name')
    }
    unscoped = log_in(credentials)

    trade = v3.Token(credentials['auth_url'], unscoped, **scope)
    scoped = Session(trade).get_token()

    caller = ask(unscoped).headers
    assert (caller['X-Project-Id'], caller['X-Roles']) == ('', '')
    assert ask(scoped).headers['X-Project-Id'] == cloud.project_id('tenant-a')


def test_a_made_up_token_is_refused(ask):
    assert ask('made-up').status_code == 401
