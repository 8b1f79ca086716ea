"""A slow library loads only with the one check that needs it."""

import subprocess
import sys

import pytest

SLOW = {"anyio", "mcp", "packaging", "pathspec", "tomllib", "yaml"}


@pytest.mark.parametrize(
    "modules",
    [
        "router.policy.decide, router.policy.local, router.policy.cloud, router.policy.adhoc",
        "router.policy.fit, router.policy.fit.lockfiles",
        "router.health.roster, router.health.obstacles, router.health.probe",
    ],
)
def test_no_slow_library_loads_with(modules):
    code = f"import sys, {modules}; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert SLOW.isdisjoint(loaded.split())
