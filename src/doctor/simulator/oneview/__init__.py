"""An HPE OneView appliance in memory, with its servers' iLOs."""

from doctor.simulator.oneview.appliance import Habits
from doctor.simulator.oneview.simulator import OneViewSimulator

__all__ = ['Habits', 'OneViewSimulator']
