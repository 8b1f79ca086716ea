"""Learn how a check has ended that was sent together with the call that must come after it.

Claude Code tells its hooks of a command's success only when the whole batch has ended. By the time of a later
call of that batch the result is in the transcript, or is about to be.
"""

import time

from router.front.checks import is_check_under_way
from router.front.context import Context
from router.front.outcomes import count_batch

# The host writes its transcript about 0.1 s late.
# This is a small price beside the turn that a redirect costs.
_PAUSES_IN_SECONDS = (0, 0.1, 0.1, 0.1)


def count_checks_under_way(context: Context) -> bool:
    """Count the batch's calls that have succeeded, if one of them may be a check. Return whether one was."""
    if not context.config.checks or not context.host.abilities.reports_every_end:
        return False
    if not is_check_under_way(context):
        return False
    for pause in _PAUSES_IN_SECONDS:
        time.sleep(pause)
        count_batch(context.facts.host.cut_off_calls(), context)
        if not is_check_under_way(context):
            return True
    return False
