"""Setting Nova right for a host that is off, and undoing that on its return.

Begin at `host_plan`, which decides the next step. `reconciler` gives each host
its turns, and `host_work` takes the step: on the host's compute service
(`service_work`, read by `service_record`), on its list of servers (`surveyor`,
decided by `survey`), or on each of those (`server_work`, by `server_plan`).

`disabling` is apart from these, for a host that is degraded and still runs.
"""
