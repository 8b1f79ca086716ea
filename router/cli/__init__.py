"""The `tool-router` command.

`app` lists the commands, and `context`, `output` and `changes` hold what they share. Every other module has
the commands of one subject. A command is a function whose docstring is its `--help`.
"""
