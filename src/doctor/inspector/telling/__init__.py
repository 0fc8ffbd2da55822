"""Telling the owners of servers, and the operators, of a fault's course.

Begin at `teller`, which decides when. `told` is what the owners have heard,
`owed` is what they have yet to hear, and `publisher` sends and records it.
`notices` are for operators alone.
"""
