"""Finds the work that a shell command visibly does. `bash.analyse` is the way in.

This package loads with the parser, and so only once the word test has said that a command must be parsed.
"""
