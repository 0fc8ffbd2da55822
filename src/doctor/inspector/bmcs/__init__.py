"""The BMCs of the hosts: which there are, and whether to trust them.

Begin at `trust`, which decides. `registry` reads the configuration, and
`checker` reads each BMC from time to time.
"""
