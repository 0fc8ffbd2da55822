"""What holds automatic actions back: the brake, the pause and the dry run.

Begin at `gate`, which every intent passes. `brake` has its rules.
"""
