"""`doctor verify`: a drill through a live cloud, and the verdict on it."""
