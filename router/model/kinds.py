"""Names for the members of the closed sets in `sets`."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Final

    from router.model.sets import Mode

PASS: Final = "pass"
ADVISE: Final = "advise"
REDIRECT: Final = "redirect"

MODES: Final[tuple[Mode, ...]] = ("enforce", "strict", "advise", "shadow", "off")

CLOUD: Final = "cloud-modify"
LOCAL: Final = "local-modify"
ADHOC: Final = "adhoc-exec"

HEALTHY: Final = "healthy"
UNHEALTHY: Final = "unhealthy"
UNKNOWN: Final = "unknown"

MISTAKE: Final = "mistake"  # the call was wrong, and the tool works
TRANSPORT: Final = "transport"
RATE_LIMIT: Final = "rate-limit"
AUTH: Final = "auth"
ABSENT: Final = "absent"  # the tool isn't there, or isn't permitted
REFUSED: Final = "refused"  # the user, a rule or a hook said no
UNREAD: Final = "unread"  # the host wants the file read first, which says nothing against the tool
FOLDER_REFUSED: Final = "folder-refused"  # the server doesn't work in that folder
COMMAND_REFUSED: Final = "command-refused"  # the server won't run that one command
REFUSALS: Final = (REFUSED, FOLDER_REFUSED, COMMAND_REFUSED)

DOWNLOAD_STEP: Final = "download"
RECIPE_STEP: Final = "recipe"
ASK_STEP: Final = "ask"

# Every redirect starts with these words, so that one can be recognised in a call's result.
REDIRECT_OPENING: Final = "tool-router: use "
