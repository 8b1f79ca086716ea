"""Finds the imports, the writes and the requests of inline JavaScript, TypeScript, Ruby, Perl and PHP.

We have no parser for these languages. A rough tokenizer tells calls from comments and strings, and the calls
are then known by their names.
"""

from __future__ import annotations

import re

from router.front.classify.survey import HTTP_VERBS, TEMP, UNKNOWN, Findings, join_path
from router.front.shell.command import Word, joined, unknown_word
from router.front.work import Change

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.model.sets import FileAction

# After one of these tokens, a slash starts a regular expression and is no division.
_BEFORE_REGEX = ("", "(", ",", "=", ":", "[", "!", "&", "|", "?", "{", ";", "~", "return")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}
_LONGEST_CALL = 300  # No more tokens than this are looked at in one call or expression.
_MOST_EFFORT = 50_000  # Calls nest, so the total of those tokens needs a limit too.
_LONGEST_VALUE = 1000

_NODE_MODULES = frozenset(
    """assert async_hooks buffer child_process cluster console constants crypto dgram diagnostics_channel dns
    domain events fs http http2 https inspector module net os path perf_hooks process punycode querystring
    readline repl stream string_decoder timers tls tty url util v8 vm wasi worker_threads zlib""".split()
)
_JS_WRITERS: dict[str, FileAction] = {
    **dict.fromkeys(("writeFile", "writeFileSync", "writeTextFile", "writeTextFileSync"), "write"),
    **dict.fromkeys(("createWriteStream", "outputFileSync", "writeJsonSync"), "write"),
    **dict.fromkeys(("appendFile", "appendFileSync"), "append"),
}
_JS_READERS = ("readFile", "readFileSync", "readTextFile", "readTextFileSync")
_JS_CLIENTS = ("axios", "got", "ky", "superagent")
# JavaScript is literal if it has only these calls and signs, and none of the words and escapes below them.
# Such code runs straight through, and only moves text that it spells out.
_LITERAL_CALLS = frozenset(
    """writeFileSync writeTextFileSync appendFileSync readFileSync readTextFileSync require replace replaceAll
    log""".split()
)
_LITERAL_SIGNS = frozenset('"().,;=+{}\n')
_NOT_LITERAL_WORDS = frozenset("regex process function class try throw return do new delete".split())
_NOT_LITERAL_ESCAPES = ("\\x", "\\u", "\\0", "\\r", "\r", "${")

_RUBY_AND_PERL_MODULES = frozenset(
    """json yaml net uri set time date fileutils pathname digest base64 erb csv securerandom open3 openssl
    tempfile tmpdir socket pp open-uri cgi
    strict warnings utf8 feature POSIX File List Data Time JSON HTTP MIME Digest Encode Cwd IO Scalar Getopt
    Text""".split()
)
_RUBY_AND_PERL_CLIENTS = ("HTTP", "HTTParty", "Faraday", "RestClient", "Tiny", "LWP")
# The functions of these languages that act on files, each with the program that does the same.
_FILE_FUNCTIONS = {
    **dict.fromkeys("rm rmdir unlink remove rm_r rm_f rm_rf rmtree remove_tree delete".split(), "rm"),
    **dict.fromkeys("rename move mv".split(), "mv"),
    **dict.fromkeys("copyFile cp cp_r copy symlink".split(), "cp"),
    **dict.fromkeys("truncate touch".split(), "tee"),
    **dict.fromkeys("read readlines readdir createReadStream file_get_contents".split(), "cat"),
}
# These names are common for other things, so they count only as methods of the owners below.
_COMMON_NAMES = ("remove", "delete", "move", "read")
_FILE_MODULES = ("File", "FileUtils", "IO", "Dir", "Deno", "fs")
_IMPORT_KEYWORDS = {"ruby": "require", "perl": "use"}
_PHP_POST_OPTIONS = ("CURLOPT_POST", "CURLOPT_POSTFIELDS")


class _StringToken(Word):
    """The text of a string literal. Every other token is a plain `str`."""


class _Tokens:
    """The tokens of some code, and the values of the variables that it assigns."""

    __slots__ = ("effort", "items", "sources", "values")

    def __init__(self, code: str, comment_starts: tuple[str, ...]) -> None:
        self.items = _tokenize(code, comment_starts)
        self.effort = 0
        self.sources: dict[str, list[str]] = {}  # The tokens that were last assigned to each name.
        self.values: dict[str, Word] = {}  # The text that those tokens give.

    def at(self, index: int) -> str:
        """Return the name or sign at `index`. A string reads as a quote, so that it can't pass for code."""
        if not 0 <= index < len(self.items):
            return ""
        if isinstance(self.items[index], _StringToken):
            return '"'
        return self.items[index]

    def owner(self, index: int) -> str:
        """Return the `a` of an `a.b` whose `b` is at `index`, or an empty string."""
        if self.at(index - 1) == ".":
            return self.at(index - 2)
        return ""

    def follow_assignment(self, index: int) -> None:
        """If the name at `index` is being assigned, remember its value."""
        if self.at(index + 1) != "=" or self.at(index + 2) in ("=", ">", "~"):
            return
        source = self._split_at_commas(index + 2, stops=(";", "\n", ","))[0]
        value = self.text(source)
        if len(value) >= _LONGEST_VALUE:
            value = UNKNOWN
        self.sources[self.at(index)] = source
        self.values[self.at(index)] = value

    def arguments(self, index: int) -> list[list[str]]:
        """Return the tokens of each argument of the call whose name is at `index`. It needs no brackets."""
        if self.at(index + 1) == "(":
            return self._split_at_commas(index + 2, stops=())
        return self._split_at_commas(index + 1, stops=(";", "\n", "or", "do"))

    def _split_at_commas(self, start: int, stops: tuple[str, ...]) -> list[list[str]]:
        """Group the tokens from `start` up to one of `stops`, or up to a bracket that closes around them."""
        groups: list[list[str]] = [[]]
        depth = 0
        for index in range(start, min(start + _LONGEST_CALL, len(self.items))):
            self.effort += 1
            if self.effort > _MOST_EFFORT:
                break
            sign = self.at(index)
            if sign in ("(", "[", "{"):
                depth += 1
            elif sign in (")", "]", "}"):
                depth -= 1
            if depth < 0 or (depth == 0 and sign in stops):
                break
            if depth == 0 and sign == ",":
                groups.append([])
            elif sign != "\n":
                groups[-1].append(self.items[index])
        return groups

    def text(self, tokens: list[str]) -> Word:
        """Return the text that an expression gives, with `$VALUE` for the parts that can't be told."""
        if not tokens:
            return UNKNOWN
        names = [token for token in tokens if not isinstance(token, _StringToken)]
        if any(name.lower().startswith(("tmpdir", "mkdtemp", "mktmpdir", "tempfile")) for name in names):
            return TEMP
        if "(" in names:
            opening = tokens.index("(")
            function, inside = tokens[opening - 1], tokens[opening + 1 : -1]
            if function in ("join", "resolve", "URI", "URL", "parse") and inside and "(" not in inside:
                return join_path([self._value(token) for token in inside if token != ","] or [UNKNOWN])
        if all(sign in ("+", ".") for sign in tokens[1::2]):
            return joined([self._value(token) for token in tokens[::2]])
        if isinstance(tokens[0], _StringToken):
            return unknown_word(tokens[0] + UNKNOWN)
        if tokens[-2] == "+" and isinstance(tokens[-1], _StringToken):
            return unknown_word(UNKNOWN + tokens[-1])
        return UNKNOWN

    def _value(self, token: str) -> Word:
        """Return the text of a variable or a string. A variable at the start of a string is filled in."""
        if not isinstance(token, _StringToken):
            return self.values.get(token, UNKNOWN)
        if token.startswith(("${", "#{")) and "}" in token:
            name, _, rest = token[2:].partition("}")
            return unknown_word(self.values.get(name, UNKNOWN) + rest)
        if "$" in token or "#{" in token:
            return unknown_word(token)
        return Word(token)


def _tokenize(code: str, comment_starts: tuple[str, ...]) -> list[str]:
    """Split code into names, strings, signs and newlines. A regular expression becomes the name "regex"."""
    name_or_sign = re.compile(r"(?s)[\w$]\w*|.")
    tokens: list[str] = []
    previous = ""
    at = 0
    while match := name_or_sign.match(code, at):
        token = match[0]
        start, at = match.span()
        if code.startswith(comment_starts, start) and previous != "$":  # Perl's `$#` starts no comment.
            at = _end_of_comment(code, start)
            continue
        if token in ("'", '"', "`"):
            token, at = _read_string(code, start)
        elif token == "/" and previous in _BEFORE_REGEX:
            _, at = _read_string(code, start)
            token = "regex"
        elif token != "\n" and token.isspace():
            continue
        tokens.append(token)
        previous = token
    return tokens


def _end_of_comment(code: str, start: int) -> int:
    """Return the offset past a block comment, or that of the newline which ends a line comment."""
    if code.startswith("/*", start):
        end = code.find("*/", start + 1)
        if end >= 0:
            return end + 2
    elif (end := code.find("\n", start)) >= 0:
        return end
    return len(code)


def _read_string(code: str, start: int) -> tuple[_StringToken, int]:
    """Return the string or the regular expression that starts at `start`, and the offset past it."""
    closers = code[start]
    if closers == "/":
        closers += "\n"
    chars = []
    at = start + 1
    while at < len(code) and code[at] not in closers:
        char = code[at]
        if char == "\\":
            at += 1
            escaped = code[at : at + 1]
            char = _ESCAPES.get(escaped, escaped)
        chars.append(char)
        at += 1
    return _StringToken("".join(chars)), at + 1


def read_javascript(code: str) -> Findings:
    findings = Findings()
    tokens = _Tokens(code, comment_starts=("//", "/*"))
    reads: set[str] = set()
    for index in range(len(tokens.items)):
        tokens.follow_assignment(index)
        _javascript_import(tokens, index, findings)
        if tokens.at(index + 1) == "(":
            _javascript_call(tokens, index, findings, reads)
            _file_call(tokens, index, findings)
    is_literal = all(_is_literal(tokens, index) for index in range(len(tokens.items)))
    if is_literal and not any(escape in code for escape in _NOT_LITERAL_ESCAPES):
        findings.change = Change([token for token in tokens.items if isinstance(token, _StringToken)])
    findings.settle(reads, uses_temp=TEMP in tokens.values.values())
    return findings


def _file_call(tokens: _Tokens, index: int, findings: Findings) -> None:
    """Record a call that removes, moves, copies or reads files, if one starts at `index`."""
    name = tokens.at(index)
    program = _FILE_FUNCTIONS.get(name.removesuffix("Sync"))
    if program is None or (name in _COMMON_NAMES and tokens.owner(index) not in _FILE_MODULES):
        return
    count = 2 if program in ("mv", "cp") else 1
    findings.file_calls.append((program, [tokens.text(path) for path in tokens.arguments(index)[:count]]))


def _javascript_import(tokens: _Tokens, index: int, findings: Findings) -> None:
    """Record `require("x")`, `import("x")`, `import "x"` or `from "x"`, if one starts at `index`."""
    if tokens.at(index) in ("require", "import") and tokens.at(index + 1) == "(":
        string_at = index + 2
    elif tokens.at(index) in ("import", "from"):
        string_at = index + 1
    else:
        return
    if tokens.at(index - 1) == "." or tokens.at(string_at) != '"':
        return
    specifier = tokens.items[string_at]
    parts = specifier.removeprefix("node:").removeprefix("npm:").split("/")
    if specifier.startswith((".", "/")) or "://" in specifier:
        name = specifier.partition("?")[0].rpartition("@")[2]  # A URL's query and login may be secrets.
    elif parts[0].startswith("@"):
        name = "/".join(parts[:2])
    else:
        name = parts[0]
    findings.add_import(name, name in _NODE_MODULES or specifier.startswith(("node:", "bun:")))


def _javascript_call(tokens: _Tokens, index: int, findings: Findings, reads: set[str]) -> None:
    name = tokens.at(index)
    owner = tokens.owner(index)
    if tokens.at(index - 5) == "require" and tokens.items[index - 3] in _JS_CLIENTS:
        has_client = True  # It reads like `require("axios").post(...)`.
    else:
        has_client = owner in _JS_CLIENTS
    if name in _JS_WRITERS or (owner, name) == ("Bun", "write"):
        path = tokens.arguments(index)[0]
        if path not in (["1"], ["2"]) and "stdout" not in path:
            findings.add_write(tokens.text(path), _JS_WRITERS.get(name, "write"))
    elif name in _JS_READERS:
        reads.add(tokens.text(tokens.arguments(index)[0]))
    elif name in HTTP_VERBS and has_client:
        findings.requests.append((name, tokens.text(tokens.arguments(index)[0])))
    elif name in ("fetch", "request", *_JS_CLIENTS):
        _javascript_request(tokens, tokens.arguments(index), findings)


def _javascript_request(tokens: _Tokens, arguments: list[list[str]], findings: Findings) -> None:
    """Record `fetch(url, {method})`, `axios({method, url})` or `https.request({method, host, path})`."""
    settings = [token for argument in arguments for token in argument]
    last = arguments[-1]
    if len(last) == 1 and not isinstance(last[0], _StringToken):
        settings = tokens.sources.get(last[0], settings)  # The settings are in a variable.

    def setting(*names: str) -> Word | None:
        for key, sign, value in zip(settings, settings[1:], settings[2:], strict=False):
            if key in names and sign == ":":
                return tokens.text([value])
        return None

    method = setting("method")
    if not method:
        return
    url = setting("url")
    if host := setting("hostname", "host"):
        url = joined([Word("https://"), host, setting("path") or Word()])
    findings.requests.append((method, url or tokens.text(arguments[0]) or UNKNOWN))


def _is_literal(tokens: _Tokens, index: int) -> bool:
    """Whether literal JavaScript may have the token at `index`."""
    name = tokens.at(index)
    if not name.isidentifier():
        return name in _LITERAL_SIGNS
    if tokens.at(index + 1) != "(":
        return name not in _NOT_LITERAL_WORDS
    if name not in _LITERAL_CALLS:
        return False
    options = []
    if name in _JS_WRITERS:
        options = tokens.arguments(index)[2:]
    elif name in _JS_READERS:
        options = tokens.arguments(index)[1:]
    return options in ([], [["utf8"]], [["utf-8"]])


def read_ruby_perl_or_php(code: str, language: str) -> Findings:
    findings = Findings()
    comment_starts: tuple[str, ...] = ("#",)
    if language == "php":
        comment_starts += ("//", "/*")
    tokens = _Tokens(code, comment_starts)
    has_client = any(tokens.at(index) in _RUBY_AND_PERL_CLIENTS for index in range(len(tokens.items)))
    # Every request is taken to go to the first URL in the code.
    url = tokens.text([token for token in tokens.items if token.startswith(("http:", "https:"))][:1])
    for index in range(len(tokens.items)):
        name = tokens.at(index)
        owner = tokens.owner(index)
        tokens.follow_assignment(index)
        _file_call(tokens, index, findings)
        if name == _IMPORT_KEYWORDS.get(language):
            module = "".join(tokens.arguments(index)[0][:1]).partition("/")[0]
            findings.add_import(module, module in _RUBY_AND_PERL_MODULES)
        elif name == "file_put_contents" or (name in ("write", "binwrite") and owner in ("File", "IO")):
            arguments = tokens.arguments(index)
            appends = "FILE_APPEND" in arguments[-1] or arguments[-1][-3:] == ["mode", ":", "a"]
            findings.add_write(tokens.text(arguments[0]), "append" if appends else "write")
        elif name == "fopen" or (name in ("open", "new") and owner == "File"):
            path, mode, *_ = [*map(tokens.text, tokens.arguments(index)), UNKNOWN]
            if "://" not in path:
                findings.add_open(path, mode)
        elif name == "open" and language == "perl":
            _perl_open(tokens, tokens.arguments(index), findings)
        elif has_client and name.lower().removesuffix("_form") in HTTP_VERBS:
            if tokens.at(index - 1) in ".>:":  # It is a method, after `.`, `->` or `::`.
                findings.requests.append((name.removesuffix("_form"), url))
        elif name in _PHP_POST_OPTIONS and not findings.requests:
            findings.requests.append(("POST", url))
    return findings


def _perl_open(tokens: _Tokens, arguments: list[list[str]], findings: Findings) -> None:
    """Record `open(F, ">", "file")` or `open(F, ">file")`."""
    if len(arguments) < 2 or not arguments[1] or not isinstance(arguments[1][0], _StringToken):
        return
    mode = tokens.text(arguments[1])
    path = mode.like(mode.lstrip("+<> "))
    if len(arguments) > 2:
        path = tokens.text(arguments[2])
    if not mode.startswith((">", "+<", "+>")) or "&" in mode:
        findings.file_calls.append(("cat", [path]))
        return
    findings.add_write(path, "append" if mode.startswith(">>") else "write")
