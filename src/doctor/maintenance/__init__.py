"""Planned maintenance, agreed with the projects whose servers it touches.

A session has one window for each host, and a window one move for each server.
Begin at `rules`, which decides their next states; `reconciling` carries the
steps out, and `api` is served by doctor-api. Both write through `store`, which
commits each change together with its `news` and the projects' `views`.
"""
