"""Files whose content stays on this machine, and out of every message and report."""

from __future__ import annotations

from router.base.paths import is_inside, matches_glob

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.classify.work import Analysis
    from router.policy.facts import Facts


def is_secret_file(path: str, facts: Facts) -> bool:
    patterns = facts.config.safeguards["secretFiles"]
    spellings = {below_project(each, facts).lower() for each in (path, facts.disk.real_path(path))}
    return any(matches_glob(pattern.lower(), below, "/") for below in spellings for pattern in patterns)


def touches_secret_file(analysis: Analysis, facts: Facts) -> bool:
    """Also when it writes to a file that only the shell can name."""
    paths = [path for command in analysis.commands for path in command.files]
    for work in analysis.local:
        if any("$" in path or "`" in path for path in work.unlisted):
            return True
        paths += [*work.paths, *(path.replace("*", "") for path in work.unlisted)]
    return any(is_secret_file(path, facts) for path in set(paths))


def below_project(path: str, facts: Facts) -> str:
    """The folders above the project say nothing of a file."""
    roots = (facts.place.project, facts.disk.real_path(facts.place.project))
    return next((path[len(root) :] for root in roots if is_inside(path, root)), path)
