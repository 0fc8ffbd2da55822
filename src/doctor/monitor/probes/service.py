from doctor.core.runtime import Part, Runtime
from doctor.monitor.intake import Intake


def parts(runtime: Runtime, intake: Intake) -> list[Part]:
    return []
