"""Making events out of what is heard. No I/O.

Begin at `event`, the one shape that alarms are matched against. `faults`,
`ports`, `notices` and `provisioning` each read one kind of Doctor's messages,
with `of` and `rest_of`. `nova` and `neutron` `read` the cloud's notifications.
"""
