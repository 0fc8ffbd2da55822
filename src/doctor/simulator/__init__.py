"""A small OpenStack cloud in memory that speaks the real HTTP APIs.

Begin at `simulator`. The cloud is one class, each layer of which extends the
last: `networking`, `compute`, `scheduling`, `migrations`, `cloud`. It stores
`records`; `api` serves them, and `notifications` tells of their changes.
"""

from doctor.simulator.simulator import Simulator

__all__ = ['Simulator']
