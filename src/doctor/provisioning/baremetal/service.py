"""The parts of `doctor-provisioning` that serve bare-metal nodes."""

from doctor.core.runtime import Part, Runtime
from doctor.drivers.neutron import Neutron
from doctor.drivers.session import open_session
from doctor.provisioning.baremetal import registry
from doctor.provisioning.baremetal.purging import purgers
from doctor.provisioning.baremetal.watcher import Watcher


def parts(runtime: Runtime) -> list[Part]:
    neutron = Neutron(open_session(runtime.conf), runtime.conf)
    return [Watcher(runtime, neutron, registry.load()), *purgers(runtime)]
