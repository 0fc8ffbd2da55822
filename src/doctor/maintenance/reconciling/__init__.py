"""Taking the steps that open sessions call for.

Begin at `steps`, which has one for each state of a window. The `dispatcher`
gives each session its turns, and `steering` takes one: for the session, and
then for each of its hosts, whose step stores its outcome through a `turn`.
"""
