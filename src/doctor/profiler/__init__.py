"""Where a fault's time went. It needs none of the services.

profile = of_fault(client.fault(id), first_report(client, fault))
print('\\n'.join(draw(profile)))

Begin at `checkpoints`. `traces` finds a fault's marks in the API and `logs` in
files; `building` makes the `model` of them, which `drawing` shows.
"""

from doctor.profiler.checkpoints import Mark, Point
from doctor.profiler.documents import as_json
from doctor.profiler.drawing import draw
from doctor.profiler.fetching import first_report
from doctor.profiler.model import Profile
from doctor.profiler.traces import of_fault

__all__ = [
    'Mark',
    'Point',
    'Profile',
    'as_json',
    'draw',
    'first_report',
    'of_fault',
]
