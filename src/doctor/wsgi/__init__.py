"""The doors, for a WSGI server of the operator's choice."""
