"""The `lab` command, and the way in to the lab for tests."""
