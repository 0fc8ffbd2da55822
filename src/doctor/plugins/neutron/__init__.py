"""The ML2 mechanism driver that holds ports. It runs inside Neutron."""
