"""The formats of other monitors, each parsed to the one report type.

These two names are all that a format in another package may rely on.
"""

from doctor.monitor.formats.format import Format
from doctor.monitor.reports import Report

__all__ = ['Format', 'Report']
