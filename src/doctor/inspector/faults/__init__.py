"""A fault, from its first report to its end.

Begin at `fault`, the record and its states, and then `reports`, the hot path.
That applies the rules in `evidence` and `proof`, which have no I/O, to what
each witness last said (`voices`, stored by `testimony`), and writes through
`store`. `folding` makes hosts' faults part of their domain's, and
`timekeeper` ends what time alone ends.
"""
