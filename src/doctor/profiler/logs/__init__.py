"""Faults in log files, of whichever chain wrote them."""
