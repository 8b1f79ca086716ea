"""Ruby's, Perl's and PHP's imports, writes and requests, by their visible calls."""

from __future__ import annotations

from router.classify.code import HTTP_VERBS, UNKNOWN, Findings
from router.classify.code.tokens import Text, Tokens

_STANDARD = frozenset(
    {"json", "yaml", "net", "uri", "set", "time", "date", "fileutils", "pathname", "digest", "base64", "erb"}
    | {"csv", "securerandom", "open3", "openssl", "tempfile", "tmpdir", "socket", "pp", "open-uri", "cgi"}
    | {"strict", "warnings", "utf8", "feature", "POSIX", "File", "List", "Data", "Time", "JSON", "HTTP"}
    | {"MIME", "Digest", "Encode", "Cwd", "IO", "Scalar", "Getopt", "Text"}
)
_CLIENTS = ("HTTP", "HTTParty", "Faraday", "RestClient", "Tiny", "LWP")
_CURL_WRITES = ("CURLOPT_POST", "CURLOPT_POSTFIELDS")


def read_script(code: str, language: str) -> Findings:
    findings, tokens = Findings(), Tokens(code, ("#", "//", "/*") if language == "php" else ("#",))
    names = {tokens.at(index) for index in range(len(tokens.items))}
    has_client = not names.isdisjoint(_CLIENTS)
    url = next(
        (tokens.text([text]) for text in tokens.items if text.startswith(("http:", "https:"))), UNKNOWN
    )
    for index in range(len(tokens.items)):
        name = tokens.at(index)
        owner = tokens.at(index - 2) if tokens.at(index - 1) == "." else ""
        tokens.follow_assignment(index)
        if name == ("require" if language == "ruby" else "use") and language != "php":
            module = "".join(tokens.arguments(index)[0][:1]).partition("/")[0]
            findings.add_import(module, module in _STANDARD)
        elif name == "file_put_contents" or (name in ("write", "binwrite") and owner in ("File", "IO")):
            arguments = tokens.arguments(index)
            appends = "FILE_APPEND" in arguments[-1] or arguments[-1][-3:] == ["mode", ":", "a"]
            findings.writes.append((tokens.text(arguments[0]), "append" if appends else "write", None))
        elif name == "fopen" or (name in ("open", "new") and owner == "File"):
            path, mode, *_ = [*map(tokens.text, tokens.arguments(index)), UNKNOWN]
            if "://" not in path:
                findings.add_open(path, mode)
        elif name == "open" and language == "perl":
            _perl_open(tokens, tokens.arguments(index), findings)
        elif (
            has_client and name.lower().removesuffix("_form") in HTTP_VERBS and tokens.at(index - 1) in ".>:"
        ):
            findings.requests.append((name.removesuffix("_form"), url))
        elif name in _CURL_WRITES and not findings.requests:
            findings.requests.append(("POST", url))
    return findings


def _perl_open(tokens: Tokens, arguments: list[list[str]], findings: Findings) -> None:
    """`open(F, ">", "file")` or `open(F, ">file")`."""
    if len(arguments) < 2 or not arguments[1] or not isinstance(arguments[1][0], Text):
        return
    mode = tokens.text(arguments[1])
    if mode.startswith((">", "+<", "+>")) and "&" not in mode:
        path = tokens.text(arguments[2]) if len(arguments) > 2 else mode.like(mode.lstrip("+<> "))
        findings.writes.append((path, "append" if mode.startswith(">>") else "write", None))
