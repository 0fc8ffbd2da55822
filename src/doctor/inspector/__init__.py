"""Turns reports into faults, tells the owners, and sets the cloud right.

Begin at `service`, which starts every part. A host's failure then goes
through these packages, in this order:

    maps        which servers are on which host, kept current beforehand
    faults      a report opens or changes a fault
    telling     the owners hear of it, in the same transaction
    fencing     the host is read off, or powered off, through `bmcs`
    recovery    Nova's records are set right, and later set back
    evacuation  servers are rebuilt elsewhere

`actions` can hold the last three back, and `silences` all but the first two.
`links` does for ports what those do for servers, `domains` groups hosts, and
`rehearsal` says what a failure would bring.

Throughout, a `plan` decides without I/O, and `work` looks, commits an intent
and calls. `queries` reads and `store` writes. Each `api` runs in doctor-api,
and `routes` lists them.
"""
