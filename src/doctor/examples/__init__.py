"""Programs to copy from. They use Doctor only as any project can."""
