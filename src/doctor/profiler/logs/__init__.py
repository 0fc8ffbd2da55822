"""Faults in log files, of whichever chain wrote them.

`reading` finds the lines that fit `patterns`, `grouping` tells their faults
apart, and `profiles` makes a profile of each.
"""
