"""One small typed client for each outside system."""
