"""HPE OneView. Ironic imports this too, so it needs nothing of `core`."""
