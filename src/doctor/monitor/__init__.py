"""Takes fault reports from monitors, and stores them before answering."""
