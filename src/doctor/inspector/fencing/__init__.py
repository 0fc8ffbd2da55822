"""Learning from its BMC that a host is off, or making it so."""
