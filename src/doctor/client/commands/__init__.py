"""The commands of `doctor` that call the API, and what all commands share."""
