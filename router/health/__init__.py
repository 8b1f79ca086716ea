"""Tell whether a tool works well enough to be named, from an agent's tool list, failures and probes."""
