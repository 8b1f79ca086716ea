"""A call -> the work that it does."""
