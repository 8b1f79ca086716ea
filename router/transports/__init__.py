"""How a payload reaches the engine. Only these modules, and commands, read their own process."""
