from doctor.core.http.auth import Keystone
from doctor.core.http.routes import Route
from doctor.core.runtime import Runtime


def routes(runtime: Runtime, keystone: Keystone) -> list[Route]:
    return []
