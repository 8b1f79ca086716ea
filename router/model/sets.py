"""The closed sets of words, as types. Code writes the words themselves, and mypy checks them."""

from typing import Literal

# What we do about a proposed call.
Action = Literal["pass", "advise", "redirect", "rewrite", "ask"]
# How firmly a pack's rules are applied.
PackMode = Literal["enforce", "strict", "rewrite", "advise", "shadow"]
# How firmly all routes are applied.
OverallMode = Literal[PackMode, "off"]
# How firmly one route is applied. Only a rule can be firm ("never") or ask the user.
Mode = Literal[OverallMode, "never", "ask"]
# The kinds of work that the built-in routes cover.
WorkClass = Literal["cloud-modify", "local-modify", "adhoc-exec"]
# What a call does to a file's content.
FileAction = Literal["write", "append", "change"]
# How a call reaches a cloud system.
Channel = Literal["http", "cli", "mcp"]
Role = Literal["editor", "shell", "other"]
Runtime = Literal["node", "python"]
Language = Literal["python", "javascript", "ruby", "perl", "php"]
SedDialect = Literal["gnu", "bsd", "other"]
SideEffects = Literal["none", "local", "remote"]
# The built-in readers for programs whose arguments are a language of their own.
Syntax = Literal["grep", "find", "lines", "psql"]
# What in a prompt may choose a server.
Trigger = Literal["off", "explicit", "implicit", "always-on"]
FailureKind = Literal[
    "mistake", "transport", "rate-limit", "auth", "absent", "refused", "unread", "folder-refused",
    "command-refused",
]  # fmt: skip
Health = Literal["healthy", "unhealthy", "unknown"]
BreakerState = Literal["closed", "open", "half-open"]
# Whether the host will start a configured server, and if not, why.
ServerState = Literal["on", "disabled", "unapproved", "forbidden", "invalid", "unclear"]
JobState = Literal["open", "waiting", "released", "done"]
# What can happen to a job, and so change its state.
JobChange = Literal["redirected", "tried", "let through", "finished"]
# A step that leads towards a job without finishing it, or the last resort. It is empty for the job itself.
StepKind = Literal["", "download", "recipe", "ask"]
# What became of a rung when the policy walked a route's ladder.
Verdict = Literal["chosen", "fallback", "skipped", "reached", "not reached", "last resort"]
LogEvent = Literal["call", "outcome", "health", "distill", "error"]
# How serious a finding is.
Level = Literal["ok", "warning", "error"]
# What a call does to a file. A "write" makes the file if it isn't there, and a "change" never does.
FileVerb = Literal["write", "change", "remove", "read"]
# What a program does with its operands. "text" means that they are no files.
OperandUse = (
    FileVerb | Literal["copy", "move", "restore", "patch", "archive", "download", "dd", "find", "text"]
)
