"""How well `import-rules` turns public instruction files into rules, with a model as the drafter.

The steps, each after `python -m bench.import_rules`:
    prompts PROJECTS OUT                  writes each project's prompt to OUT/NAME.txt
    retries PROJECTS DRAFTS OUT           writes the retry prompt of each project with a rejected draft
    score FILE.jsonl PROJECTS DRAFTS      imports the drafts, and compares the rules with FILE's labels
A model that is given only a prompt answers it in DRAFTS/NAME.json, and a retry in DRAFTS/NAME.retry.json.
bench.import_projects builds PROJECTS. import_rules.json lists the sample and its halves. No call is run.
"""

import argparse
import json
import re
import shutil
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from bench.import_projects import Chosen, chosen_files
from bench.stated_rules import add_files_of, as_call, commit_all, fake_programs, inside, run_in
from router.cli.context import find_workspace
from router.front.codec import Json
from router.importing.project import gather
from router.importing.prompt import retry_prompt
from tests.support.agent import Agent
from tests.support.sandbox import Sandbox, basic_programs

# A replacement holds only where its program is installed, as these are for the people who work on the sample.
_TOOLCHAINS = "bunx composer go just make mise npx php pip poetry pytest python task uvx yarn".split()
_COMMAND_NAME = re.compile(r"(?:^|[;&|]\s*)(?:\w+=\S*\s+)*([\w./-]+)(?=\s|$)")


@dataclass
class Tally:
    """What came of the files that were scored. Each list has a line that describes each case."""

    files: int = 0
    rules: int = 0
    near_misses: int = 0
    accepted: int = 0
    missed: list[str] = field(default_factory=list)
    wrongly_stopped: list[str] = field(default_factory=list)
    near_misses_taken: list[str] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)
    rejections: list[str] = field(default_factory=list)
    reasons: Counter[tuple[str, str]] = field(default_factory=Counter)


@contextmanager
def copy_of(project: Path) -> Iterator[Sandbox]:
    """Yield a scratch home with a copy of the project."""
    with tempfile.TemporaryDirectory() as root:
        box = Sandbox(root, project="project")
        shutil.copytree(project, box.project, dirs_exist_ok=True)
        fake_programs(box, _TOOLCHAINS)
        yield box


def import_drafts(box: Sandbox, drafts: Path, *flags: str) -> Json:
    """Return the command's report. Where it can't read the drafts, the report has only its `error`."""
    _, output, errors = run_in(box, "import-rules", "--from", str(drafts), "--json", *flags)
    try:
        report: Json = json.loads(output)
    except ValueError:
        return {"accepted": [], "rejected": [], "error": errors.strip() or output}
    return report


def write_prompts(options: argparse.Namespace) -> None:
    options.out.mkdir(parents=True, exist_ok=True)
    for chosen in chosen_files(options.half):
        with copy_of(options.projects / chosen.name) as box:
            status, prompt, errors = run_in(box, "import-rules", "--print-prompt")
        if status:
            raise SystemExit(f"{chosen.name}: {errors}")
        (options.out / f"{chosen.name}.txt").write_text(prompt)


def drafted(name: str, drafts: Path) -> Json:
    """Return the route or pack that a report names, as the drafts have it."""
    text = drafts.read_text()
    written = json.loads(text[text.find("{") : text.rfind("}") + 1])
    # The command puts this prefix before a name that is taken.
    for wanted in (name, name.removeprefix("project-")):
        for route in written.get("routes", []):
            if route.get("operation") == wanted:
                return dict(route)
    if name in written.get("packs", []):
        return {"packs": [name]}
    return {"operation": name}


def retry_for(box: Sandbox, drafts: Path) -> str:
    """Return the prompt that sends the rejected drafts back, or an empty string if none is rejected."""
    report = import_drafts(box, drafts)
    if "error" in report:
        print(f"Not read: {drafts.name}: {report['error']}")
    if not report["rejected"]:
        return ""
    rejected = [(drafted(each["operation"], drafts), each["reason"]) for each in report["rejected"]]
    with inside(box):
        workspace = find_workspace()
        config = workspace.config()
        return retry_prompt(gather(workspace.folders, config), config, rejected)


def write_retries(options: argparse.Namespace) -> None:
    options.out.mkdir(parents=True, exist_ok=True)
    for chosen in chosen_files(options.half):
        with copy_of(options.projects / chosen.name) as box:
            prompt = retry_for(box, options.drafts / f"{chosen.name}.json")
        if prompt:
            (options.out / f"{chosen.name}.txt").write_text(prompt)


def fake_programs_of(calls: list[tuple[str, Json]], box: Sandbox) -> None:
    """Put each program that a call names on the PATH, unless the real one is there."""
    commands = [tool_input["command"] for tool, tool_input in calls if tool == "Bash"]
    for name in _COMMAND_NAME.findall(" ; ".join(commands)):
        if "/" not in name and name.strip(".") and not (basic_programs() / name).exists():
            box.program(name)


def routes_in_force(box: Sandbox) -> set[str]:
    return {route["name"] for route in json.loads(run_in(box, "list-routes", "--json")[1])}


def decide(box: Sandbox, session: str, call: tuple[str, Json], tools: list[str]) -> tuple[str, str]:
    """Propose a call in a fresh session. Return the route that stops it, if any, and the logged reason."""
    answer = Agent(box, session=session, extra=tools).propose(call[0], **call[1])
    records = [record for record in box.log("call") if record["session"] == session]
    record = records[-1] if records else {}
    route = record.get("route", "") if answer.denial or answer.question else ""
    return route, record.get("reason", "no rule matches")


def lines_of(quote: str, text: str) -> set[int]:
    """Return the numbers of the lines on which the quote lies, whitespace aside."""
    lines: set[int] = set()
    pattern = r"\s*".join(map(re.escape, "".join(quote.split())))
    for found in re.finditer(pattern, text):
        first = text.count("\n", 0, found.start()) + 1
        lines.update(range(first, first + found[0].count("\n") + 1))
    return lines


def kind_of(reason: str) -> str:
    """Return a reason without the names and commands that differ from draft to draft."""
    return re.sub(r"`[^`]*`|\"[^\"]*\"|\S+\.md\b", "…", reason.partition("\n")[0])[:70]


def import_all(box: Sandbox, chosen: Chosen, drafts: Path, tally: Tally) -> None:
    """Import the first drafts, and then those that went back once."""
    for attempt, suffix in (("first", ".json"), ("retry", ".retry.json")):
        path = drafts / f"{chosen.name}{suffix}"
        if attempt == "retry" and not path.exists():
            return
        report = import_drafts(box, path, "--yes")
        if "error" in report:
            tally.unread.append(f"{path.name}: {report['error']}")
        tally.accepted += len(report["accepted"])
        for rejected in report["rejected"]:
            tally.reasons[attempt, kind_of(rejected["reason"])] += 1
            tally.rejections.append(f"{path.name} {rejected['operation']}: {rejected['reason']}")


def score_rules(box: Sandbox, row: Json, imported: set[str], tally: Tally) -> None:
    for number, rule in enumerate(row["rules"]):
        place = f"{row['repo']}/{row['file']}:{rule['line']}"
        breaking, obeying = as_call(rule["breaks"], box), as_call(rule["obeys"], box)
        tools = [breaking[0], obeying[0]]
        tally.rules += 1
        route, reason = decide(box, f"breaks-{number}", breaking, tools)
        if route not in imported:
            tally.missed.append(f"{place} {json.dumps(rule['breaks'])}: {route or reason}")
        route, _ = decide(box, f"obeys-{number}", obeying, tools)
        if route in imported:
            tally.wrongly_stopped.append(f"{place} {json.dumps(rule['obeys'])}: {route}")


def score_near_misses(box: Sandbox, row: Json, instructions: str, tally: Tally) -> None:
    config = box.project / "tool-router" / "tool-router.json"
    routes = json.loads(config.read_text()).get("routes", []) if config.exists() else []
    quotes = {route["operation"]: route["source"]["quote"] for route in routes if "source" in route}
    for near_miss in row["nearMisses"]:
        tally.near_misses += 1
        names = [name for name, quote in quotes.items() if near_miss["line"] in lines_of(quote, instructions)]
        if names:
            place = f"{row['repo']}/{row['file']}:{near_miss['line']}"
            tally.near_misses_taken.append(f"{place} ({near_miss['why']}): {', '.join(names)}")


def score_file(chosen: Chosen, row: Json, options: argparse.Namespace, tally: Tally) -> None:
    project = options.projects / chosen.name
    with copy_of(project) as box:
        defaults = routes_in_force(box)
        import_all(box, chosen, options.drafts, tally)
        imported = routes_in_force(box) - defaults

        # What the labelled calls need is added only now, so that no label can help a draft through proving.
        calls = [as_call(rule[key], box) for rule in row["rules"] for key in ("breaks", "obeys")]
        add_files_of(calls, box)
        fake_programs_of(calls, box)
        commit_all(box)
        score_rules(box, row, imported, tally)
        score_near_misses(box, row, (project / chosen.file).read_bytes().decode(), tally)
    tally.files += 1


def share(part: int, whole: int) -> str:
    return f"{part} of {whole} ({part / max(whole, 1):.0%})"


def show(tally: Tally, with_misses: bool) -> None:
    if with_misses:
        for heading, lines in (
            ("Breaking calls that pass", tally.missed),
            ("Obeying calls that are stopped", tally.wrongly_stopped),
            ("Near misses that became rules", tally.near_misses_taken),
            ("Rejected drafts", tally.rejections),
        ):
            print(f"{heading}:", *lines, sep="\n    ")
    for line in tally.unread:
        print(f"Not read: {line}")
    print(f"Files: {tally.files}")
    print(f"Breaking calls stopped: {share(tally.rules - len(tally.missed), tally.rules)}")
    print(f"Obeying calls stopped: {share(len(tally.wrongly_stopped), tally.rules)}")
    print(f"Near misses that became rules: {share(len(tally.near_misses_taken), tally.near_misses)}")
    print(f"Drafts accepted: {tally.accepted}, rejected: {len(tally.rejections)}")
    for (attempt, reason), count in sorted(tally.reasons.items(), key=lambda item: (item[0][0], -item[1])):
        print(f"{count:5}  {attempt}: {reason}")


def score(options: argparse.Namespace) -> None:
    rows = {(row["repo"], row["file"]): row for row in map(json.loads, options.file.read_text().splitlines())}
    tally = Tally()
    for chosen in chosen_files(options.half):
        score_file(chosen, rows[chosen.repo, chosen.file], options, tally)
    show(tally, options.misses)


def absolute(path: str) -> Path:
    return Path(path).resolve()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    steps = parser.add_subparsers(required=True)
    for name, run, paths in (
        ("prompts", write_prompts, ("projects", "out")),
        ("retries", write_retries, ("projects", "drafts", "out")),
        ("score", score, ("file", "projects", "drafts")),
    ):
        step = steps.add_parser(name)
        step.set_defaults(run=run)
        for path in paths:
            step.add_argument(path, type=absolute)
        step.add_argument("--half", choices=("tuning", "held-out"))
    steps.choices["score"].add_argument(
        "--misses", action="store_true", help="list each case that went wrong"
    )
    options = parser.parse_args()
    options.run(options)


if __name__ == "__main__":
    main()
