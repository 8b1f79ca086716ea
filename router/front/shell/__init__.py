"""Reads bash text into simple commands, each with its words, its streams and its working folder.

`reader.ShellReader` is the way in. `command` and `options` can be imported without loading the parser.
"""
