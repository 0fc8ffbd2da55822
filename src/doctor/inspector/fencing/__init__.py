"""Learning from its BMC that a host is off, or making it so.

Begin at `plan`, which decides what to ask of the BMC. `case` says whether the
`witnesses` suffice to cut the power, and `work` reads, commits and commands.
"""
