"""The ML2 mechanism driver that holds ports. It runs inside Neutron.

Begin at `driver`, which puts `blocks` on. Doctor lifts them by `endpoint`.
"""
