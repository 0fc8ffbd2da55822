"""Maintenance's routes: `sessions` for administrators, `projects` for replies.

Begin at `routes`. Bodies are read by `forms`.
"""

from collections.abc import Callable

from doctor.core.http.auth import Keystone
from doctor.core.http.routes import Route
from doctor.core.runtime import Runtime
from doctor.maintenance.api.projects import ProjectsApi
from doctor.maintenance.api.sessions import SessionsApi


def routes(runtime: Runtime, keystone: Keystone) -> list[Route]:
    sessions, projects = SessionsApi(runtime), ProjectsApi(runtime)
    one, own = '/<session_id>', '/<session_id>/<project_id>'
    table: list[tuple[str, str, Callable[..., object]]] = [
        ('GET', '', sessions.index),
        ('POST', '', sessions.create),
        ('GET', one, sessions.show),
        ('DELETE', one, sessions.cancel),
        ('GET', f'{one}/hosts', sessions.hosts),
        ('GET', f'{one}/timeline', sessions.timeline),
        ('POST', f'{one}/done', sessions.done),
        ('POST', f'{one}/resume', sessions.resume),
        ('POST', f'{one}/cancel', sessions.cancel),
        ('GET', '/windows', projects.index),
        ('GET', own, projects.show),
        ('PUT', own, projects.reply),
        ('GET', f'{own}/<window_id>', projects.show),
        ('PUT', f'{own}/<window_id>', projects.reply),
    ]
    return [
        Route(method, f'/v1/maintenance{path}', view, keystone.identify)
        for method, path, view in table
    ]
