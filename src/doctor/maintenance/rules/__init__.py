"""The states of maintenance, and what leads from one to the next. No I/O.

Begin at the transitions in `session` and `window`. `agreement` is a window's
round of asking, `move` one server's way off the host, and `course` the rest.
"""
