"""Housekeeping of our files outside a project: saved copies, and the state folders of old projects."""
