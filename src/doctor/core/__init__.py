"""What all services stand on: database, bus, HTTP and the runner."""
