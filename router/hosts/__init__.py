"""What we know about each host beyond its payloads: its settings, its protections, and how we install.

Each host has a package here, and `common` holds what they share. Commands find a host's setup in `registry`.
Hooks import this package, so this file must import nothing.
"""
