"""Rebuilding the servers of a fenced host elsewhere.

Begin at `record`, for the stages. `rules` says which servers go, and `plan`
decides each one's next step. `evacuator` gives them their turns, `work` takes
the step, and `journal` stores it.
"""
