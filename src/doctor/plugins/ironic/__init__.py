"""Network interfaces and hardware types that make Ironic wait."""
