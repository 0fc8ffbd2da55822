"""Code that runs inside Neutron or Ironic."""
