"""JavaScript's and TypeScript's imports, writes and requests, by their visible calls."""

from __future__ import annotations

from router.classify.code import HTTP_VERBS, TEMP, UNKNOWN, Findings
from router.classify.code.tokens import Text, Tokens
from router.classify.work import Change
from router.shell.command import Word, joined

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.model.sets import FileAction

_BUILT_IN = frozenset(
    {"assert", "async_hooks", "buffer", "child_process", "cluster", "console", "constants", "crypto", "dgram"}
    | {
        "diagnostics_channel",
        "dns",
        "domain",
        "events",
        "fs",
        "http",
        "http2",
        "https",
        "inspector",
        "module",
    }
    | {"net", "os", "path", "perf_hooks", "process", "punycode", "querystring", "readline", "repl", "stream"}
    | {"string_decoder", "timers", "tls", "tty", "url", "util", "v8", "vm", "wasi", "worker_threads", "zlib"}
)
_WRITERS: dict[str, FileAction] = {
    **dict.fromkeys(("writeFile", "writeFileSync", "writeTextFile", "writeTextFileSync"), "write"),
    **dict.fromkeys(("createWriteStream", "outputFileSync", "writeJsonSync"), "write"),
    **dict.fromkeys(("appendFile", "appendFileSync"), "append"),
}
_READERS = ("readFile", "readFileSync", "readTextFile", "readTextFileSync")
_CLIENTS = ("axios", "got", "ky", "superagent")
# Code that calls nothing else and has no other signs runs straight through, moving text that it spells out.
_LITERAL_CALLS = frozenset(
    "writeFileSync writeTextFileSync appendFileSync readFileSync readTextFileSync".split()
    + "require replace replaceAll log".split()
)
_LITERAL_SIGNS = frozenset('"().,;=+{}\n')
_OTHER_WORDS = frozenset("regex process function class try throw return do new delete".split())


def read_javascript(code: str) -> Findings:
    findings, tokens = Findings(), Tokens(code, ("//", "/*"))
    reads: set[str] = set()
    for index in range(len(tokens.items)):
        name, is_call = tokens.at(index), tokens.at(index + 1) == "("
        tokens.follow_assignment(index)
        if name in ("require", "import", "from"):
            _import(tokens, index, findings)
        if not is_call or not name.isidentifier():
            continue
        owner = tokens.at(index - 2) if tokens.at(index - 1) == "." else ""
        if name in _WRITERS or (name, owner) == ("write", "Bun"):
            path = tokens.arguments(index)[0]
            if path not in (["1"], ["2"]) and "stdout" not in path:
                findings.writes.append((tokens.text(path), _WRITERS.get(name, "write"), None))
        elif name in _READERS:
            reads.add(tokens.text(tokens.arguments(index)[0]))
        elif name in HTTP_VERBS and (owner in _CLIENTS or _is_required_client(tokens, index)):
            findings.requests.append((name, tokens.text(tokens.arguments(index)[0])))
        elif name in ("fetch", "request", *_CLIENTS):
            _request(tokens, tokens.arguments(index), findings)
    raw_escapes = ("\\x", "\\u", "\\0", "\\r", "\r", "${")
    if all(_is_literal(tokens, index) for index in range(len(tokens.items))) and not any(
        mark in code for mark in raw_escapes
    ):
        findings.change = Change([item for item in tokens.items if isinstance(item, Text)])
    findings.settle(reads, TEMP in tokens.values.values())
    return findings


def _is_literal(tokens: Tokens, index: int) -> bool:
    name = tokens.at(index)
    if not name.isidentifier():
        return name in _LITERAL_SIGNS
    if tokens.at(index + 1) != "(":
        return name not in _OTHER_WORDS
    options = tokens.arguments(index)[2 if name in _WRITERS else 1 :] if "File" in name else []
    return name in _LITERAL_CALLS and options in ([], [["utf8"]], [["utf-8"]])


def _import(tokens: Tokens, index: int, findings: Findings) -> None:
    bracket = tokens.at(index + 1) == "("
    if tokens.at(index - 1) == "." or tokens.at(index) == ("from" if bracket else "require"):
        return
    if tokens.at(index + 1 + bracket) != '"':
        return
    specifier = tokens.items[index + 1 + bracket]
    parts = specifier.removeprefix("node:").removeprefix("npm:").split("/")
    if specifier.startswith((".", "/")) or "://" in specifier:
        name = specifier.partition("?")[0].rpartition("@")[2]
    else:
        name = "/".join(parts[: 2 if parts[0].startswith("@") else 1])
    findings.add_import(name, name in _BUILT_IN or specifier.startswith(("node:", "bun:")))


def _is_required_client(tokens: Tokens, index: int) -> bool:
    """As in `require("axios").post(...)`."""
    return tokens.at(index - 5) == "require" and tokens.items[index - 3] in _CLIENTS


def _request(tokens: Tokens, arguments: list[list[str]], findings: Findings) -> None:
    """`fetch(url, {method})`, `axios({method, url})` or `https.request({method, host, path})`."""
    settings = [token for argument in arguments for token in argument]
    if len(arguments[-1]) == 1 and not isinstance(arguments[-1][0], Text):
        settings = tokens.sources.get(arguments[-1][0], settings)

    def setting(*names: str) -> Word | None:
        for key, sign, value in zip(settings, settings[1:], settings[2:], strict=False):
            if key in names and sign == ":":
                return tokens.text([value])
        return None

    method, host = setting("method"), setting("hostname", "host")
    if method:
        url = joined([Word("https://"), host, setting("path") or Word()]) if host else setting("url")
        findings.requests.append((method, url or tokens.text(arguments[0]) or UNKNOWN))
