"""The routes under /v1/maintenance.

Begin at `sessions` for what administrators do, and at `projects` for replies.
"""
