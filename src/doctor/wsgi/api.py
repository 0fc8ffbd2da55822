"""The door of `doctor-api`, as `doctor.wsgi.api:application`."""

from doctor.cmd.hosted import HostedDoor

application = HostedDoor('api')
