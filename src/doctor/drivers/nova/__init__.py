"""Nova, as one small client for each purpose.

Begin at `compute`, for hosts and servers. `base` is what the clients share.
"""

from doctor.drivers.nova.compute import ComputeService, Nova

__all__ = ['ComputeService', 'Nova']
