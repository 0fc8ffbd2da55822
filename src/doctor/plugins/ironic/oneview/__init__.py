"""A hardware type that holds a OneView server only while it uses it.

Begin at `tenure`, which `deploy` and `guards` ask before they touch a server.
"""
