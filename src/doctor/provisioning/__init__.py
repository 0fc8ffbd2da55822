"""Holding ports and bare-metal nodes back until they are really ready.

Three packages that share a process and nothing else: `blocks` is the ledger,
`baremetal` makes Ironic's nodes wait, and `oneview` checks who has a server.
"""
