from keystoneauth1.session import Session

from doctor.core.runtime import Part, Runtime


def parts(runtime: Runtime, session: Session) -> list[Part]:
    return []
