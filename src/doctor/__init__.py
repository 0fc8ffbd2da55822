"""Fault management for OpenStack."""
