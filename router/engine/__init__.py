"""The engine answers the events that the front can't settle: it asks the policy, remembers, and replies.

It knows no host and no transport.
"""
