"""The part of `doctor-provisioning` that checks OneView, if it is set up."""

from doctor.core.runtime import Part, Runtime
from doctor.provisioning.oneview.checker import Checker


def parts(runtime: Runtime) -> list[Part]:
    options = runtime.conf.oneview
    is_wanted = options.url or options.username or options.password
    return [Checker(runtime)] if is_wanted else []
