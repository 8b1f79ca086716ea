"""Reports for the command line: what the hooks did, what they would have done, and whether they work."""
