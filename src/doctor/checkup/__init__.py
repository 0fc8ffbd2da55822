"""`doctor check`: trying all that the services need, and changing nothing."""
