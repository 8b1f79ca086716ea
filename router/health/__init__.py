"""Whether a tool can be named: failure kinds, the breaker, tool lists and the probe."""
