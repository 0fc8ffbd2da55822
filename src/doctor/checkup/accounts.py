"""Whether Doctor's accounts can log in, and have the roles that they need."""

from keystoneauth1.session import Session
from oslo_config import cfg

from doctor.checkup.finding import Finding, failed, misconfigured, ok, warning
from doctor.core.config import ConfigError
from doctor.core.http import auth
from doctor.drivers import keystone
from doctor.drivers.errors import CloudError, RefusedError
from doctor.drivers.session import CREDENTIALS, open_session


def check_service(conf: cfg.ConfigOpts) -> tuple[Finding, Session | None]:
    """The session comes too if it can log in."""
    check = 'service account'
    try:
        session = open_session(conf)
    except cfg.Error as error:
        return misconfigured(check, error), None
    return _check(check, session, _section(conf, CREDENTIALS), ['admin'])


def check_validator(conf: cfg.ConfigOpts) -> Finding:
    """Of the account by which the doors validate their callers' tokens."""
    check = 'token account'
    if not auth.is_configured(conf):
        detail = 'there is none, so doctor-api would not start'
        return warning(check, detail, f'fill in [{auth.SECTION}]')
    try:
        session = auth.Keystone(conf, rules=()).session
    except (cfg.Error, ConfigError) as error:
        return misconfigured(check, error)
    section = _section(conf, auth.SECTION)
    return _check(check, session, section, ['service', 'admin'])[0]


def _section(conf: cfg.ConfigOpts, own: str) -> str:
    return f'[{conf[own].auth_section or own}]'


def _check(
    check: str, session: Session, section: str, any_of: list[str]
) -> tuple[Finding, Session | None]:
    try:
        user, project, roles = keystone.log_in(session)
    except RefusedError as error:
        fix = (
            f'correct the user, password, project and domains in {section}; '
            'the user needs a role on that project'
        )
        return failed(check, error, fix), None
    except CloudError as error:
        fix = f'start Keystone, or correct auth_url and cafile in {section}'
        return failed(check, error, fix), None
    if not project:
        fix = f'set project_name and project_domain_name in {section}'
        return failed(check, f"{user}'s token is for no project", fix), None
    detail = f'{user} is {", ".join(sorted(roles))} on project {project}'
    if roles.isdisjoint(any_of):
        grant = f'--project {project} --user {user} {any_of[0]}'
        fix = f'run `openstack role add {grant}`'
        return failed(check, f'{detail}, but not {any_of[0]}', fix), session
    return ok(check, detail), session
