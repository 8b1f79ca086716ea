"""What a server that indexes source code knows of a project. Each function raises `Skip` when in doubt."""
