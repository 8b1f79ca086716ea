"""The records and words that every layer shares.

`sets`, `config`, `memory`, `health` and `log` hold types alone. A hook imports them only for type checkers.
"""
