"""Whether a tool can be named: failure kinds, the breaker, the cache file and the probe."""
