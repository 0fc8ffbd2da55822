"""Neutron. Begin at `ports`; `topology` adds networks and agents to it."""

from doctor.drivers.neutron.ports import Neutron

__all__ = ['Neutron']
