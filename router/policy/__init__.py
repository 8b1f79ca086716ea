"""The policy decides whether a call passes, gets advice, or is redirected to a better tool.

Start reading at `decide.py`. The policy does no I/O and has no clock: all that it knows of the world comes
through the `Facts` protocol in `facts.py`.
"""
