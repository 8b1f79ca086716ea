"""A module per hook event, and the boundary that lets every fault through."""
