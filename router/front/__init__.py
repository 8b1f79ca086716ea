"""The front handles an event up to the point where it is clear that the hook has nothing to print.

Nearly every call ends here, in a process that has only just started, so this package is written for start-up
time. Importing `json`, `typing`, `os` or `dataclasses` would cost more than all the rest of a hook. So
classes have `__slots__`, types are imported only for type checkers, and `codec`, `paths` and `system` stand
in for the slow standard modules.

The rest of `router` is the back, which is ordinary Python. The front imports it only when the hook may have
something to print.
"""
