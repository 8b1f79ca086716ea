"""The entry point of `tool-router`: the list of its commands, and the one place where errors are reported."""

from __future__ import annotations

import inspect
import io
import os
import sys
from collections.abc import Callable
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from router import __version__
from router.cli.add_route import add_route
from router.cli.configuring import init_config, sync_docs, test_routes, validate_config
from router.cli.explaining import classify_commands, explain_call
from router.cli.import_rules import import_rules
from router.cli.installing import (
    check_setup,
    install_hooks,
    install_plugin,
    uninstall_hooks,
    uninstall_plugin,
)
from router.cli.log import show_log
from router.cli.modes import set_mode
from router.cli.output import complain
from router.cli.packs import add_pack, list_packs, remove_pack, suggest_packs
from router.cli.planning import plan_task, select_tool
from router.cli.registry import clear_registry, show_registry
from router.cli.replaying import replay_transcripts
from router.cli.rewrites import allow_rewrites
from router.cli.routes import list_routes, remove_route
from router.cli.scouting import lint_tools, scan_tools
from router.cli.servers import check_health, show_health
from router.cli.stats import show_stats
from router.cli.uninstalling import uninstall
from router.front.errors import UserError

Command = Callable[..., None]

# `--help` lists the commands in this order, under these headings.
_GROUPS: dict[str, list[Command]] = {
    "Everyday commands": [check_setup, add_route, add_pack, explain_call, show_log, show_stats, import_rules],
    "Installing": [install_hooks, install_plugin, uninstall_hooks, uninstall_plugin, uninstall],
    "Rules and packs": [
        list_routes,
        set_mode,
        allow_rewrites,
        remove_route,
        list_packs,
        suggest_packs,
        remove_pack,
    ],
    "Config files": [init_config, validate_config, sync_docs],
    "Trying rules out": [test_routes, replay_transcripts, classify_commands],
    "MCP servers": [check_health, show_health, scan_tools, lint_tools],
    "Choosing tools": [select_tool, plan_task, show_registry, clear_registry],
}


def _name_of(command: Command) -> str:
    return command.__name__.replace("_", "-")


COMMANDS = {_name_of(command): command for commands in _GROUPS.values() for command in commands}
_ALIASES = {"doctor": "check-setup"}


class _GroupedCommands(TyperGroup):
    """Lists the commands under headings. Typer does that itself only when it styles the help with rich."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        groups = {heading: list(map(_name_of, commands)) for heading, commands in _GROUPS.items()}
        groups["Other names"] = list(_ALIASES)
        width = max(map(len, COMMANDS))
        for heading, names in groups.items():
            with formatter.section(heading):
                formatter.write_dl([(name.ljust(width), self.commands[name].short_help) for name in names])


def _show_version(is_asked: bool) -> None:
    if is_asked:
        print(f"tool-router {__version__}")
        raise typer.Exit


def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Steer your coding agent's tool calls to the tools that you prefer.

    To start, run install-hooks in your project, and then check-setup. Each command has its own --help.
    """


def build_app() -> typer.Typer:
    app = typer.Typer(
        cls=_GroupedCommands,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )
    app.callback()(_options)
    for name, command in COMMANDS.items():
        text = _help_of(command)
        app.command(name, help=text, short_help=text.partition("\n")[0])(command)
    for alias, name in _ALIASES.items():
        app.command(alias, help=_help_of(COMMANDS[name]), short_help=f"The same as {name}.")(COMMANDS[name])
    return app


def _help_of(command: Command) -> str:
    # A paragraph that starts with \b is not wrapped, so the example stays on one line, ready to copy.
    return inspect.cleandoc(command.__doc__ or "").replace("Example:", "\b\nExample:")


def main(arguments: list[str] | None = None) -> int:
    """Run a command and return its exit code. Any failure is reported as one line and a hint."""
    if arguments is None:
        arguments = sys.argv[1:]
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        code: int | None = build_app()(
            arguments or ["--help"], prog_name="tool-router", standalone_mode=False
        )
        sys.stdout.flush()
        return code or 0
    except UserError as error:
        complain(str(error), error.hint)
    except (KeyboardInterrupt, typer.Abort):
        return 130
    except typer.TyperException as error:
        command = getattr(getattr(error, "ctx", None), "command_path", "tool-router")
        complain(error.format_message(), f"see `{command} --help`")
        return 2
    except BrokenPipeError:
        # Python would otherwise complain when it flushes the closed pipe at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        hint = "check the path, its permissions and the free space"
        complain(f"{error.filename or 'a file'}: {error.strerror}", hint)
    except Exception as error:
        if os.environ.get("TOOL_ROUTER_DEBUG"):
            raise
        hint = "this is a bug; TOOL_ROUTER_DEBUG=1 shows the traceback"
        complain(f"unexpected {type(error).__name__}: {error}", hint)
    return 1
