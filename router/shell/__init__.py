"""Bash text -> simple commands with their words, streams and working folder."""
