"""What the commands that replay transcripts share."""

from __future__ import annotations

from pathlib import Path

from router.base.errors import UserError
from router.cli.context import chosen, environment, request_in
from router.config.compiled import Config
from router.model.folders import Folders
from router.model.request import Request
from router.reports.replay import Replay


def new_replay(
    config: Config, folders: Folders, healthy: list[str] | None, shows_commands: bool = False
) -> Replay:
    def request_at(cwd: str) -> Request:
        return request_in(chosen.host.folders(cwd, environment) if cwd else folders)

    return Replay(config, chosen.setup.TRANSCRIPT, request_at, chosen.host.view, healthy, shows_commands)


def transcripts_in(path: Path) -> list[Path]:
    if not path.exists():
        raise UserError(
            f"{path}: no such file or folder", "give the path of a .jsonl transcript, or of a folder"
        )
    return sorted(file for file in path.rglob("*.jsonl") if file.is_file()) if path.is_dir() else [path]
