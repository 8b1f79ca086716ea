"""Precision and recall of the classifier, by class.

Usage: python -m bench.accuracy [--errors] FILE...
Each FILE is JSON Lines with `command` and `labels`. The commands are only parsed, never run.
"""

import argparse
import json
from collections import Counter
from pathlib import Path

from router.config.layers import read_layers
from router.front.analysis import Place
from router.front.classify.bash import analyse
from router.front.prefilter import may_have_class
from tests.support.engine import HOST, request_for


def neutral_place() -> Place:
    request = request_for("/home/user/project", {"HOME": "/home/user"})
    """A project outside the temp folder, with the default verb tables and no configured system."""
    return Place(
        cwd="/home/user/project",
        project="/home/user/project",
        home="/home/user",
        is_host_scratch=lambda path: HOST.is_scratch(path, request),
        temp_dirs=("/tmp", "/var/tmp", "/private/tmp", "/var/folders", "/private/var/folders"),
        programs=read_layers([]).programs,
        is_system=lambda work: False,
    )


def share(part: int, whole: int) -> str:
    return f"{part / whole:.3f}" if whole else "-"


def report(path: Path, place: Place, show_errors: bool) -> None:
    right: Counter[str] = Counter()
    found: Counter[str] = Counter()
    labelled: Counter[str] = Counter()
    rows = [json.loads(line) for line in path.read_text(encoding="utf-8").split("\n") if line.strip()]
    for row in rows:
        command, labels = row["command"], set(row["labels"])
        classes = set(analyse(command, place).classes if may_have_class(command, place.programs) else ())
        for counter, names in ((right, classes & labels), (found, classes), (labelled, labels)):
            counter.update([*names, *["all"] * len(names)])
        if show_errors and classes != labels:
            print(json.dumps({"labels": sorted(labels), "classes": sorted(classes), "command": command}))
    print(f"{path.name}: {len(rows)} commands")
    print(f"  {'class':<14}{'labelled':>9}{'found':>7}{'precision':>11}{'recall':>8}")
    for name in ("cloud-modify", "local-modify", "adhoc-exec", "all"):
        precision, recall = share(right[name], found[name]), share(right[name], labelled[name])
        print(f"  {name:<14}{labelled[name]:>9}{found[name]:>7}{precision:>11}{recall:>8}")


def main() -> None:
    parser = argparse.ArgumentParser(description="Precision and recall of the classifier, by class.")
    parser.add_argument("files", nargs="+", type=Path, help="JSON Lines with `command` and `labels`")
    parser.add_argument("--errors", action="store_true", help="also print each row that differs")
    arguments = parser.parse_args()
    place = neutral_place()
    for path in arguments.files:
        report(path, place, arguments.errors)


if __name__ == "__main__":
    main()
