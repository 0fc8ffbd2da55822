"""The door of `doctor-monitor`, as `doctor.wsgi.monitor:application`."""

from doctor.cmd.hosted import HostedDoor

application = HostedDoor('monitor')
