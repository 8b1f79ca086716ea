"""Turn the options of `add-route` into a route as a config file writes it, or say why they make no sense."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path

from router.cli.context import check_mode
from router.cli.rule_paths import is_glob_among_paths, names_files, stored_folder, stored_glob
from router.front.calls import BASH, split_tool
from router.front.codec import Json
from router.front.config import FIRM_MODES, Config
from router.front.errors import UserError
from router.hosts.common.setup import OTHER_TOOLS
from router.model.wording import did_you_mean

_EXAMPLE = 'try: tool-router add-route pytest --use "just test"'
# Git refuses a branch's name with any of these in it. It refuses `*` too, which is our wildcard.
_NOT_IN_A_BRANCH = re.compile(r"[\s~^:?\[\\\x00-\x1f]|\.\.|@\{|//|^[-/.]|[/.]$|\.lock$|^(HEAD|@)?$")


@dataclass
class RuleOptions:
    """What the user has typed. `subject` and `use` are each a command or a tool."""

    subject: str
    never: bool
    ask: bool
    mode: str
    branches: list[str]
    exceptions: list[str]
    paths: list[str]
    folders: list[str]
    existing: bool
    new: bool
    reads: bool
    use: str
    passes_arguments: bool
    no_arguments: bool
    after: str
    message: str


def written_route(options: RuleOptions, config: Config, project: Path) -> Json:
    """Return the route that the options ask for, without its name and its examples. Raises UserError."""
    _check_combination(options)
    route: Json = {}
    if mode := _mode(options):
        route["mode"] = mode
    if not (options.use or options.message or options.after or mode in FIRM_MODES):
        raise UserError("a rule needs --use, --message, --never, --ask or --after", _EXAMPLE)
    route["match"] = _match(options, config, project)
    if options.message:
        route["message"] = options.message
    if options.after:
        route["after"] = _prerequisite(options, config)
    if options.use:
        route["preferences"] = [_rung(options, config)]
    return route


def never_fires(reason: str, hint: str) -> UserError:
    return UserError(f"nothing was changed: the rule can never fire: {reason}", hint)


def _check_combination(options: RuleOptions) -> None:
    if not options.subject and not options.paths:
        raise UserError("a rule needs a command, a tool or --path", _EXAMPLE)
    given = {
        "--never": options.never,
        "--ask": options.ask,
        "--path": options.paths,
        "--existing": options.existing,
        "--new": options.new,
        "--reads": options.reads,
        "--use": options.use,
        "--pass-arguments": options.passes_arguments,
        "--no-arguments": options.no_arguments,
        "--after": options.after,
    }
    clashes = [
        ("--never", "--ask", "keep one of them"),
        ("--existing", "--new", "keep one of them, or give neither to cover all the files"),
        ("--new", "--reads", "keep one of them, since a file that is not there yet can't be read"),
        ("--pass-arguments", "--no-arguments", "keep one of them"),
        ("--use", "--after", "add one rule for each of them"),
    ]
    for first, second, hint in clashes:
        if given[first] and given[second]:
            raise UserError(f"{first} and {second} contradict each other", hint)
    needs = {
        "--existing": "--path",
        "--new": "--path",
        "--reads": "--path",
        "--pass-arguments": "--use",
        "--no-arguments": "--use",
    }
    for option, needed in needs.items():
        if given[option] and not given[needed]:
            raise UserError(f"{option} needs {needed}", f"add {needed}, or leave {option} out")


def _mode(options: RuleOptions) -> str:
    mode = options.mode.strip().lower()
    if mode:
        check_mode(mode)
    for short, is_given in (("never", options.never), ("ask", options.ask)):
        if is_given and mode not in ("", short):
            raise UserError(f"--{short} and --mode {mode} contradict each other", "keep one of them")
        if is_given:
            return short
    return mode


def _match(options: RuleOptions, config: Config, project: Path) -> Json:
    match: Json = {}
    if _is_tool(options.subject, config):
        match["tools"] = [_tool_pattern(options.subject)]
    elif options.subject:
        if names_files(options.subject):
            raise UserError(
                f'"{options.subject}" names files, and not a command',
                f'for a rule on files, give it as --path "{options.subject}"',
            )
        match["programs"] = [options.subject]
    if options.paths:
        match["writes"] = list(dict.fromkeys(stored_glob(path, project) for path in options.paths))
    if options.existing:
        match["files"] = "existing"
    if options.new:
        match["files"] = "new"
    # A rule on `Read` and some files can only be about reading them.
    is_reader = "tools" in match and config.tool(options.subject)["sideEffects"] == "none"
    if options.reads or (options.paths and is_reader):
        match["reads"] = True
    if options.branches:
        match["branches"] = list(dict.fromkeys(map(_branch, options.branches)))
    folders = [stored_folder(folder, project) for folder in options.folders]
    if folders:
        match["folders"] = list(dict.fromkeys(folders))
    if options.exceptions:
        match["except"] = _exceptions(options, config, project)
    return match


def _branch(name: str) -> str:
    name = name.strip().removeprefix("refs/heads/")
    if _NOT_IN_A_BRANCH.search(name) or "," in name:
        raise UserError(
            f'--branch "{name}" is not the name of a branch',
            'give a name such as main or "release/*", and repeat --branch for each further one',
        )
    remote, slash, rest = name.partition("/")
    if slash and remote in ("origin", "upstream"):
        raise UserError(f'--branch "{name}" starts with the name of a remote', f'give just "{rest}"')
    return name


def _exceptions(options: RuleOptions, config: Config, project: Path) -> list[Json]:
    """Return an entry of `except` for each kind of thing that is exempt: tools, files and commands."""
    by_key: dict[str, list[str]] = {}
    for text in dict.fromkeys(" ".join(text.split()) for text in options.exceptions):
        if not text:
            raise UserError("--except is empty", "give it a command, a tool or a glob")
        if _is_tool(text, config):
            by_key.setdefault("tools", []).append(_tool_pattern(text))
        elif text.startswith("-") and options.subject:
            # A flag alone can only mean the rule's own command with that flag.
            by_key.setdefault("programs", []).append(f"{options.subject} {text}")
        elif options.paths and is_glob_among_paths(text):
            by_key.setdefault("writes", []).append(stored_glob(text, project))
        elif names_files(text):
            by_key.setdefault("paths", []).append(stored_glob(text, project))
        else:
            _check_exempt_command(text, options, config)
            by_key.setdefault("programs", []).append(text)
    return [{key: values} for key, values in by_key.items()]


def _check_exempt_command(text: str, options: RuleOptions, config: Config) -> None:
    """Refuse an exception that has nothing to do with the rule's command, and so would exempt nothing."""
    if options.paths or _is_tool(options.subject, config) or "*" in options.subject.split()[0]:
        return
    program = options.subject.split()[0]
    if not any(Path(program).name in word for word in text.split()):
        raise UserError(
            f'--except "{text}" is no use of {program}, so it would exempt nothing',
            f'give the whole command, as in --except "{options.subject} {text}"',
        )


def _prerequisite(options: RuleOptions, config: Config) -> str:
    if _is_tool(options.after, config):
        raise UserError(f"--after takes a shell command, and {options.after} is a tool", "give a command")
    return options.after


def _rung(options: RuleOptions, config: Config) -> Json:
    is_tool = _is_tool(options.use, config)
    if options.use == options.subject or options.use == "{}":
        raise never_fires("--use names the very thing that it replaces", "name what to use instead")
    if is_tool and config.group_of(options.use) == config.group_of(options.subject):
        raise never_fires(
            f"{options.use} and {options.subject} count as one tool",
            f'in place of --use, give --message "use {options.use}"',
        )
    replaces_a_command = bool(options.subject) and not _is_tool(options.subject, config)
    if options.passes_arguments and (is_tool or not replaces_a_command):
        raise UserError("--pass-arguments is only for one command that replaces another", "leave it out")
    if "{}" in options.use.split() and not replaces_a_command:
        raise UserError("{} in --use stands for the rule's command, and this rule has none", "leave it out")

    rung: Json = {"tool": BASH, "command": options.use}
    if is_tool:
        rung = {"tool": _tool_pattern(options.use)}
    if options.no_arguments:
        rung["translate"] = {"takesArguments": False}
    if options.passes_arguments:
        rung["translate"] = {"passesArguments": True}
    return rung


def _is_tool(text: str, config: Config) -> bool:
    """Return whether a text is a tool's name rather than a command. Raise UserError for a mistyped tool."""
    if not re.fullmatch(r"[\w*.-]+", text):
        return False
    if text.startswith("mcp__"):
        return True
    # Programs are written in lower case, with few exceptions such as Rscript.
    if not text[0].isupper():
        return False
    built_ins = [*config.tools_by_server[""], *OTHER_TOOLS]
    if any(config.covers([text], tool) for tool in built_ins):
        return True
    if suggestion := did_you_mean(text, built_ins, cutoff=0.85):
        raise UserError(f'unknown tool "{text}"{suggestion}', "correct the name")
    return False


def _tool_pattern(name: str) -> str:
    """Return a tool's name, in which a server alone, as in `mcp__github`, stands for all its tools."""
    server, tool = split_tool(name)
    if server and "*" not in server:
        return f"mcp__{server}__{tool}"
    return name
