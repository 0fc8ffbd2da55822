"""What events do to alarms.

Begin at `subscribers`, which finds the alarms and has `matching` and `firing`
decide. `evaluator` stores those effects, in `portions` if they are many.
`feed` does both for the cloud's notifications.
"""
