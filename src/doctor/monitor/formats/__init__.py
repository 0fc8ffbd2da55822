"""The formats of other monitors, each parsed to the one report type."""
