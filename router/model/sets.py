"""The closed sets of words, as types. `kinds` has the constants."""

from typing import Literal

Action = Literal["pass", "advise", "redirect"]
Mode = Literal["enforce", "strict", "advise", "shadow", "off"]
WorkClass = Literal["cloud-modify", "local-modify", "adhoc-exec"]
FileAction = Literal["write", "append", "change"]
Channel = Literal["http", "cli", "mcp"]
Role = Literal["editor", "shell", "other"]
Runtime = Literal["node", "python"]
Language = Literal["python", "javascript", "ruby", "perl", "php"]
SedDialect = Literal["gnu", "bsd", "other"]
SideEffects = Literal["none", "local", "remote"]
Syntax = Literal["grep", "find", "lines", "psql"]
Trigger = Literal["off", "explicit", "implicit", "always-on"]
FailureKind = Literal[
    "mistake", "transport", "rate-limit", "auth", "absent", "refused", "unread", "folder-refused",
    "command-refused",
]  # fmt: skip
Health = Literal["healthy", "unhealthy", "unknown"]
BreakerState = Literal["closed", "open", "half-open"]
ServerState = Literal["on", "disabled", "unapproved", "forbidden", "invalid", "unclear"]
JobState = Literal["open", "waiting", "released", "done"]
JobChange = Literal["redirected", "tried", "let through", "finished"]
# A step that leads towards a job without finishing it, or the last resort. Empty for the job itself.
StepKind = Literal["", "download", "recipe", "ask"]
Verdict = Literal["chosen", "fallback", "skipped", "reached", "not reached", "last resort"]
LogEvent = Literal["call", "outcome", "health", "distill", "error"]
Level = Literal["ok", "warning", "error"]
