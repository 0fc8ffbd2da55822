"""The ledger of provisioning blocks, and the ports that it holds.

Begin at `entry`: one object, its blocks, and what may happen to them. `ledger`
stores entries. Calls reach it from `api` and `rpc` through `intake`, and
`ports` adds the blocks that Neutron's ports need.
"""
