"""A hardware type that holds a OneView server only while it uses it."""
