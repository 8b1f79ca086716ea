"""The plugin's entry: the resident process, or a hook for an event that is not about a call.

The "Dynamic Tool Router" section of CLAUDE.md is the authoritative list of preferences.
"""

import sys

sys.path += []  # install-hooks fills this in its copy, which runs without `site`
try:
    from router.bundle import use_bundle

    use_bundle(__file__)
    from router.transports.resident import run
except Exception:  # a removed or broken install must not disturb the session
    sys.exit(0)
run(sys.argv[1])
