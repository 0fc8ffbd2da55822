"""Following what others change in Placement, which announces nothing."""

from keystoneauth1.session import Session

from doctor.core.loop import Loop
from doctor.core.runtime import Part, Runtime
from doctor.drivers.placement import Placement
from doctor.inspector.domains.refresh import refresh_all


def parts(runtime: Runtime, session: Session) -> list[Part]:
    placement = Placement(session, runtime.conf)
    return [
        Loop(
            "reading the domains' members",
            lambda: refresh_all(runtime.db, placement),
            runtime.conf.domains.refresh_interval,
        )
    ]
