"""Any hook of Codex, Gemini CLI or Copilot CLI. Usage: other_host.py HOST EVENT

The "Dynamic Tool Router" section of CLAUDE.md is the authoritative list of preferences.
"""

import sys

sys.path += []  # install-hooks fills this in its copy, which runs without `site`
try:
    from router.bundle import use_bundle

    use_bundle(__file__)
    from router.transports.process import run
except Exception:  # a removed or broken install must not disturb the session
    sys.exit(0)
run(sys.argv[2], sys.argv[1])
