"""`doctor check`: trying all that the services need, and changing nothing.

Begin at `running`, which orders the checks. Each gives a `finding`. `upgrade`
is the check of a new release, before it takes over.
"""
