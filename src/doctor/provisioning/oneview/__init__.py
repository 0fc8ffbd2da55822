"""Bare metal that Ironic shares with the other users of HPE OneView.

Begin at `checks`, which decides what a node needs; the `checker` runs them on
the whole `fleet`. `migration` serves one command, and no service.
"""
