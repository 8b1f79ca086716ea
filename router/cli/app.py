"""The command's entry point, and its one error boundary."""

from __future__ import annotations

import inspect
import io
import os
import sys
from importlib import import_module
from typing import Annotated

import typer

from router import __version__
from router.base.errors import UserError
from router.cli.context import chosen
from router.cli.output import complain
from router.hosts import DEFAULT_HOST

# Each is a function in the module of the same name.
COMMANDS = (
    *("install-hooks", "uninstall-hooks", "install-plugin", "uninstall-plugin"),
    *("check-setup", "init-config", "validate-config", "sync-docs"),
    *("list-packs", "suggest-packs", "add-pack", "remove-pack", "add-route", "test-routes"),
    *("explain-call", "classify-commands", "replay-transcripts"),
    *("show-stats", "show-log", "show-registry", "clear-registry"),
    *("check-health", "show-health", "select-tool", "plan-task", "scan-tools", "lint-tools"),
)
_ALIASES = {"doctor": "check-setup"}


def _show_version(asked: bool) -> None:
    if asked:
        print(f"tool-router {__version__}")
        raise typer.Exit


def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Steer your agent's tool calls to the best tool that is healthy.

    Example: tool-router explain-call "sed -i 's/3/5/' app.py"
    """


def build_app() -> typer.Typer:
    app = typer.Typer(
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )
    app.callback()(_options)
    for name in (*COMMANDS, *_ALIASES):
        module = _ALIASES.get(name, name).replace("-", "_")
        function = getattr(import_module(f"router.cli.{module}"), module)
        text = inspect.cleandoc(function.__doc__)
        summary = f"The same as {_ALIASES[name]}." if name in _ALIASES else text.partition("\n")[0]
        # \b keeps the example on one line, ready to copy.
        app.command(name, help=text.replace("Example:", "\b\nExample:"), short_help=summary)(function)
    return app


def main(arguments: list[str] | None = None) -> int:
    arguments = (sys.argv[1:] if arguments is None else arguments) or ["--help"]
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    chosen.choose(DEFAULT_HOST)
    try:
        code = build_app()(arguments, prog_name="tool-router", standalone_mode=False)
        sys.stdout.flush()
        return code if isinstance(code, int) else 0
    except UserError as error:
        complain(str(error), error.hint)
    except (KeyboardInterrupt, typer.Abort):
        return 130
    except typer.TyperException as error:
        command = getattr(getattr(error, "ctx", None), "command_path", "tool-router")
        complain(error.format_message(), f"see `{command} --help`")
        return 2
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python complains at exit
    except OSError as error:
        complain(
            f"{error.filename or 'a file'}: {error.strerror}",
            "check the path, its permissions and the free space",
        )
    except Exception as error:
        if os.environ.get("TOOL_ROUTER_DEBUG"):
            raise
        complain(
            f"unexpected {type(error).__name__}: {error}",
            "this is a bug; TOOL_ROUTER_DEBUG=1 shows the traceback",
        )
    return 1
