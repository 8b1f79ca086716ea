"""What the router would have done, and what it did."""
