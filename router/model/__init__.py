"""The records and words that every layer shares. The front imports records only for the type checker."""
