"""Reads, validates, compiles and lints the config. Hooks load the result through `router.front.config`."""
