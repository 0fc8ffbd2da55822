"""One small typed client for each outside system.

Begin at `session`, the account and the handling of errors that the clients of
OpenStack share. `errors` tells a refusal from a call whose outcome is unknown.
"""
