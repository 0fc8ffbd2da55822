"""A small OpenStack cloud in memory that speaks the real HTTP APIs."""

from doctor.simulator.simulator import Simulator

__all__ = ['Simulator']
