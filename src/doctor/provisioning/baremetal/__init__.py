"""Bare-metal nodes that wait for their Neutron ports."""
