"""Bare metal that Ironic shares with the other users of HPE OneView."""
