"""Saved copies of cloud objects."""
