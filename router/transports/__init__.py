"""How a payload reaches the front: in a process for each event, or in one process for a whole session.

`process` and `answer` run on every call, so they are written like the front. Only this package and the
commands read their own process's environment.
"""
