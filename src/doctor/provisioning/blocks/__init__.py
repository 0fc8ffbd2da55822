"""The ledger of provisioning blocks, and the ports that it holds."""
