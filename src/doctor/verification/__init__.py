"""`doctor verify`: a drill through a live cloud, and the verdict on it.

Begin at `running`, which makes a `trial` of each drill. `verdicts` judges one,
and `summary` shows them all.
"""
