"""What hooks remember between calls, in a private folder for each project."""
