"""Turn the rules that a project states in prose into routes.

The user's agent drafts them, and we prove them.
"""
