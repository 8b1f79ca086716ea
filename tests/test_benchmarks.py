"""The benchmarks that only count still run, and count what they say."""

import json
import sys

import pytest

from tests.support.sandbox import ROOT

ROWS = [
    {"command": "git push --force origin a", "labels": []},
    {"command": "grep -rn TODO src", "labels": []},
    {"command": "echo a > notes.txt", "labels": ["local-modify"]},
    {"command": "ls", "labels": []},
]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("turns", "per 1,000 commands 750.0 250.0"),
        ("packs", "recursive greps: 1 of 1 are ready"),
        ("redirect_rate", "0 servers: 1 of 4"),
        ("accuracy", "local-modify"),
    ],
)
@pytest.mark.slow
def test_a_benchmark_counts_a_small_sample(box, name, expected):
    file = box.write("commands.jsonl", "".join(json.dumps(row) + "\n" for row in ROWS))
    done = box.run(sys.executable, "-m", f"bench.{name}", str(file), cwd=ROOT)
    assert expected in " ".join(done.stdout.decode().split()), done.stderr
