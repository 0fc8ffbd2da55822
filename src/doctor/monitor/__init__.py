"""Takes fault reports from monitors, and stores them before answering.

Begin at `door`. `callers` says who is sending, `formats` makes `reports` of
the body, `verdicts` judges each by the `rules`, and `intake` stores it and
tells the inspector. Doctor's own `probes` report through `intake` too.
"""
