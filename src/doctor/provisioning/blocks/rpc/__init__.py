"""The calls that agents make: Doctor's `ledger_calls`, and Neutron's own."""
