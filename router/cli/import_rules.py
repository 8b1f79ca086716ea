"""The command `import-rules`: the user's agent drafts rules, we prove them, and the user decides."""

from __future__ import annotations

import json
import os
import sys
import textwrap
from collections import Counter
from contextlib import redirect_stdout
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from router.cli.changes import (
    carry_out,
    config_path,
    edited_config,
    warn_of_missed_rules,
    warn_of_unmatched_tools,
)
from router.cli.context import AsJson, ConfigScope, DryRun, ScopeOption, Workspace, check_host, find_workspace
from router.cli.import_review import Review
from router.cli.output import has_terminal, printable, progress_bar, say, show_json, warn
from router.cli.packs import fitting_packs
from router.cli.replaying import new_replay
from router.cli.route_edits import with_mode, with_route
from router.config.layers import read_config
from router.config.origins import own_layers
from router.config.textfile import TextFile, read_text
from router.front.config import Config
from router.front.errors import UserError
from router.hosts.common.setup import Setup
from router.hosts.registry import SETUPS
from router.importing.conflicts import packs_against_instructions
from router.importing.drafter import DEFAULT_SECONDS, ask_agent, check_drafter, default_drafter
from router.importing.drafts import Draft, read_draft
from router.importing.history import Imported, imported_before, note_imported
from router.importing.project import Project, gather
from router.importing.prompt import drafting_prompt, retry_prompt
from router.importing.proving import ProvingGround, Verdict, prove, redraft
from router.importing.quotes import is_quoted
from router.install.changes import taking_turns
from router.install.json_edit import with_item
from router.model.wording import listed

_MOST_MEGABYTES = 1
_MOST_FILES_NAMED = 5
_SECONDS_BETWEEN_SIGNS = 15.0


def import_rules(
    host: Annotated[
        str | None,
        typer.Option(metavar="|".join(SETUPS), help="Which agent drafts. The default is one that you have."),
    ] = None,
    print_prompt: Annotated[
        bool, typer.Option("--print-prompt", help="Print the prompt for the drafter, and do nothing else.")
    ] = False,
    draft_file: Annotated[
        str | None,
        typer.Option("--from", metavar="FILE", help="Take the drafts from this file, or with - from stdin."),
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Accept every rule that is proved.")] = False,
    timeout: Annotated[
        float, typer.Option(metavar="SECONDS", min=1, help="How long to wait for each answer of the agent.")
    ] = DEFAULT_SECONDS,
    scope: ScopeOption = ConfigScope.PROJECT,
    dry_run: DryRun = False,
    as_json: AsJson = False,
) -> None:
    """Turn the rules in CLAUDE.md, AGENTS.md and the like into rules that are enforced.

    Your own agent drafts them, which uses your account. Each draft is then proved against its sentence, its
    examples, your project and your other rules, and you choose which to keep. With no terminal, nothing is
    written without --yes.

    Example: tool-router import-rules
    """
    if print_prompt and draft_file is not None:
        raise UserError("--print-prompt and --from are two steps", "print the prompt, then import its answer")
    of_host = find_workspace(check_host(host or default_drafter(os.environ).name))
    # Like add-route, we write as the default host, which keeps every host's files up to date.
    workspace = find_workspace(start=Path(of_host.folders.project))
    config = workspace.config()
    # A rule quotes its sentence, and the project's config is committed.
    project = gather(workspace.folders, config, reads_personal_files=scope is not ConfigScope.PROJECT)
    for sentence in project.left_out:
        _tell(sentence)
    if not project.instructions:
        usual = listed(dict.fromkeys(setup.INSTRUCTIONS_FILE for setup in SETUPS.values()), "or")
        _tell(f"{workspace.folders.project} has no instruction file, such as {usual}.")
        if draft_file is None:
            _tell("There is nothing to import. To write a rule by hand, see `tool-router add-route --help`.")
            if as_json:
                show_json(Review([], Draft(), config, Counter()).as_json([], dry_run))
            return
    if print_prompt:
        _print_prompt(drafting_prompt(project, config))
        return

    asks = not (yes or as_json or dry_run) and draft_file != "-" and has_terminal()
    setting = _setting(workspace, project, scope, offers_removed=asks)
    if draft_file is None:
        draft, verdicts = _drafted_by_agent(of_host, config, setting, timeout)
    else:
        draft = _draft_in(draft_file)
        verdicts = prove(draft, setting)
    draft.unenforceable = [entry for entry in draft.unenforceable if is_quoted(entry["source"], project)]
    if draft.ignored:
        warn(f"the draft's {listed(draft.ignored)} had no effect", "a draft can set only routes and packs")

    proved = [verdict for verdict in verdicts if verdict.outcome == "accepted"]
    with_all = setting.config_with(proved)
    review = Review(verdicts, draft, with_all, _past_stops(of_host, with_all, bool(proved)))
    if not as_json:
        review.show()
    # The user has turned these packs on, so it is for the user to turn one of their rules off.
    for name, reason in packs_against_instructions(project, with_all, workspace.host).items():
        warn(reason, f"`tool-router remove-route {name}` turns that rule off")
    if proved and scope is ConfigScope.USER:
        warn("your user config holds in all your projects", "`--scope local` keeps these rules to this one")
    chosen = []
    if asks and proved:
        chosen = review.choose()
    elif yes or dry_run:
        chosen = proved
    written = []
    if chosen:
        written = _write(chosen, chosen == proved, setting, workspace, scope, dry_run, as_json)
    if as_json:
        show_json(review.as_json(written, dry_run))
    elif not dry_run:
        review.show_result(written, is_decided=asks or yes)


def _print_prompt(prompt: str) -> None:
    """A model must get the very words that it is to quote, whereas a terminal must get no escape code."""
    if sys.stdout.isatty():
        say(prompt)
    else:
        print(prompt)


def _tell(sentence: str) -> None:
    """Print progress. It goes to standard error, so that standard output holds only the result."""
    print(printable(sentence), file=sys.stderr, flush=True)


def _setting(
    workspace: Workspace, project: Project, scope: ConfigScope, offers_removed: bool
) -> ProvingGround:
    folders = workspace.folders
    path = config_path(workspace, scope)
    file = read_text(path)

    def config_with(verdicts: list[Verdict]) -> Config:
        return read_config(folders, drafts={str(path): _with_accepted(verdicts, file)})

    return ProvingGround(
        root=folders.project,
        project=project,
        host=workspace.host,
        layers=own_layers(folders),
        fitting_packs=fitting_packs(workspace.facts()),
        imported=imported_before(folders),
        config_with=config_with,
        offers_removed=offers_removed,
    )


def _with_accepted(verdicts: list[Verdict], file: TextFile) -> str:
    """Return a config file's text with these rules and packs in it."""
    for verdict in sorted(verdicts, key=lambda verdict: verdict.rank):
        if verdict.kind == "pack":
            file = replace(file, text=with_item(file.text, "packs", verdict.name, file.line_end))
        else:
            file = replace(file, text=with_route(file, verdict.route, verdict.ahead_of))
        for name in verdict.turns_off:
            file = replace(file, text=with_mode(file, name, "off"))
    return file.text


def _draft_in(name: str) -> Draft:
    """Read a draft from a file or a pipe, in any of the encodings that editors save."""
    most_bytes = _MOST_MEGABYTES << 20
    if name == "-":
        name = "standard input"
        data = sys.stdin.buffer.read(most_bytes + 1)
    elif Path(name).exists():
        with Path(name).open("rb") as file:
            data = file.read(most_bytes + 1)
    else:
        raise UserError(f"{name}: no such file", "give the file with the answer to --print-prompt")
    if len(data) > most_bytes:
        raise UserError(f"{name}: larger than {_MOST_MEGABYTES} MB", "import it in parts")
    return read_draft(data.decode(json.detect_encoding(data), "replace"), name)


def _drafted_by_agent(
    workspace: Workspace, config: Config, setting: ProvingGround, timeout: float
) -> tuple[Draft, list[Verdict]]:
    """Have the agent draft, and once correct what was rejected. Return the draft and the verdicts on it."""
    setup, project = workspace.setup, setting.project
    check_drafter(setup, os.environ)
    paths = [file.path for file in project.instructions]
    if len(paths) > _MOST_FILES_NAMED:
        paths[_MOST_FILES_NAMED - 1 :] = [f"{len(paths) - _MOST_FILES_NAMED + 1} more files"]
    _tell(f"This uses your {setup.TITLE} account, and sends it {listed(paths)}.")
    first = _ask(setup, drafting_prompt(project, config), "drafting rules", timeout)
    _tell("Proving the drafts.")
    verdicts = prove(first, setting)
    rejected = [(verdict.drafted, verdict.reason) for verdict in verdicts if verdict.outcome == "rejected"]
    if not rejected:
        return first, verdicts

    _tell(f"Rejected: {len(rejected)} of {len(verdicts)}. These go back once, with the reasons.")
    try:
        second = _ask(setup, retry_prompt(project, config, rejected), "correcting its drafts", timeout)
    except UserError as error:
        warn(str(error), "the drafts that held the first time are kept")
        return first, verdicts
    draft, still_rejected = redraft(verdicts, first, second)
    return draft, [*prove(draft, setting), *still_rejected]


def _ask(setup: Setup, prompt: str, doing: str, timeout: float) -> Draft:
    _tell(f"{setup.TITLE} is {doing}. That may take a few minutes.")
    next_sign = _SECONDS_BETWEEN_SIGNS

    def show_progress(seconds: float) -> None:
        nonlocal next_sign
        if seconds >= next_sign:
            _tell(f"  still waiting after {seconds:.0f} s")
            next_sign = seconds + _SECONDS_BETWEEN_SIGNS

    answer = ask_agent(setup, prompt, os.environ, timeout, show_progress)
    try:
        draft = read_draft(answer, "its answer")
    except UserError:
        draft = None
    if draft is None or (draft.ignored and draft == Draft(ignored=draft.ignored)):
        start = textwrap.shorten(answer[:1000], 160, placeholder=" ...")
        raise UserError(
            f"{setup.TITLE} answered with no JSON draft: {start}",
            "try again, or give the output of --print-prompt to another model, and its answer to --from",
        )
    return draft


def _past_stops(workspace: Workspace, config: Config, is_wanted: bool) -> Counter[str] | None:
    """Return how many calls of past sessions each route would have stopped, or None if there were none."""
    files = workspace.setup.transcripts(workspace.folders)
    if not files or not is_wanted:
        return None
    replay = new_replay(workspace, config)
    try:
        with progress_bar("Replaying", sum(file.stat().st_size for file in files)) as advance:
            for file in files:
                replay.add_file(file, advance)
    except OSError as error:
        # The counts are only an aid, and the drafts have been paid for.
        warn(f"{error.filename}: {error.strerror}", "the counts of past calls are left out")
        return None
    return replay.by_route


def _write(
    chosen: list[Verdict],
    is_all: bool,
    setting: ProvingGround,
    workspace: Workspace,
    scope: ConfigScope,
    dry_run: bool,
    as_json: bool,
) -> list[Verdict]:
    """Add the chosen rules and packs to the config, and return those that were added."""
    folders = workspace.folders
    with taking_turns(folders, dry_run):
        # What a rule turns off depends on the others, and the config may have changed while we waited.
        if not is_all or own_layers(folders) != setting.layers:
            chosen = _proved_again(
                chosen, _setting(workspace, setting.project, scope, setting.offers_removed)
            )
        if not chosen:
            return []
        # The only rules that this can take away are those of packs which are not firm.
        config, changes = edited_config(
            workspace, {scope: partial(_with_accepted, chosen)}, may_lose_rules=True
        )
        with redirect_stdout(sys.stderr if as_json else sys.stdout):
            say()
            carry_out(changes, folders, dry_run, as_json=False)
        if dry_run:
            return []
        path = str(config_path(workspace, scope))
        records = [Imported(each.kind, each.name, sorted(each.sentences), path) for each in chosen]
        note_imported(folders, setting.imported, records)
    names = {verdict.name for verdict in chosen}
    added = [route for name, route in config.routes.items() if name in names or route["pack"] in names]
    warn_of_missed_rules(workspace, added, config)
    warn_of_unmatched_tools(workspace, config)
    return chosen


def _proved_again(chosen: list[Verdict], setting: ProvingGround) -> list[Verdict]:
    routes = [verdict.drafted for verdict in chosen if verdict.kind == "rule"]
    packs = [verdict.name for verdict in chosen if verdict.kind == "pack"]
    verdicts = prove(Draft(routes, packs), setting)
    for verdict in verdicts:
        if verdict.outcome != "accepted":
            warn(f"{verdict.name} is left out: {verdict.reason}", "run the import again to see the rest")
    return [verdict for verdict in verdicts if verdict.outcome == "accepted"]
