"""Stand-ins for `os`, `json`, `fnmatch` and `hashlib`, each of which costs too much to import per call."""
