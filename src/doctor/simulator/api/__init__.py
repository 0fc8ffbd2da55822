"""The simulated HTTP APIs: one Flask application for each service."""
