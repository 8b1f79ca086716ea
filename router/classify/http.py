"""HTTP clients: curl, wget and httpie."""

from __future__ import annotations

from router.base.paths import basename
from router.classify.remote import MUTATING, request
from router.shell.command import Word
from router.shell.options import Options

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.classify.survey import Survey
    from router.shell.command import Command

_CURL_DATA = ("-d", "--data", "--data-raw", "--data-binary", "--data-ascii", "--data-urlencode", "--json")
_CURL_FORMS = ("-F", "--form", "--form-string")
_CURL_VALUED = " ".join(_CURL_DATA + _CURL_FORMS) + (
    " -X --request -H --header -T --upload-file --url -o --output -u --user -A --user-agent -b --cookie"
    " -c --cookie-jar -e --referer -w --write-out -m --max-time --connect-timeout -x --proxy -U --proxy-user"
    " -K --config -E --cert --key --cacert --capath --pass -D --dump-header -r --range -C --continue-at"
    " --retry --retry-delay --retry-max-time --resolve --connect-to --unix-socket --abstract-unix-socket"
    " --oauth2-bearer --aws-sigv4 --limit-rate --max-redirs --interface --noproxy --output-dir --stderr"
    " --trace --trace-ascii --netrc-file --cert-type --key-type --url-query --variable --proto -z -Y -y -Q"
)
_WGET_BODIES = ("--post-data", "--post-file", "--body-data", "--body-file")
_WGET_VALUED = " ".join(_WGET_BODIES) + (
    " --method --header -O --output-document -o -a -P --directory-prefix -U --user-agent -T --timeout -t"
    " --tries --user --password --http-user --http-password --load-cookies --save-cookies --referer -e -i"
)
_HTTPIE_VALUED = (
    "-a --auth -A --auth-type -o --output -p --print --session --session-read-only --verify --cert"
    " --cert-key --proxy --timeout --pretty -s --style --raw --max-redirects --bearer"
)


def inspect(command: Command, survey: Survey) -> None:
    if command.program == "curl":
        start = 0
        for end, word in enumerate([*command.words, Word("--next")]):
            if word in ("--next", "-:"):
                _curl(command, Options(command.words[start:end], _CURL_VALUED), survey)
                start = end + 1
    elif command.program == "wget":
        _wget(command, survey)
    else:
        _httpie(command, survey)


def _curl(command: Command, options: Options, survey: Survey) -> None:
    urls = options.values("--url") + options.operands
    survey.made.update(command.locate(path) for path in options.values("-o", "--output"))
    if options.has("-O", "--remote-name"):
        survey.made.update(command.locate(Word(basename(url))) for url in urls)
    if options.has("-h", "--help", "--unix-socket", "--abstract-unix-socket"):
        return
    method: str = options.last("-X", "--request") or ""
    if not method and not options.has("-G", "--get", "-I", "--head"):
        has_body = options.has(*_CURL_DATA, *_CURL_FORMS)
        method = "PUT" if options.has("-T", "--upload-file") else "POST" if has_body else ""
    _send(command, method, urls, options.values("-H", "--header"), options.values(*_CURL_DATA), survey)


def _wget(command: Command, survey: Survey) -> None:
    options = Options(command.words, _WGET_VALUED)
    saved = options.values("-O", "--output-document") or [Word(basename(url)) for url in options.operands]
    survey.made.update(command.locate(path) for path in saved)
    method = options.last("--method") or ("POST" if options.has("--post-data", "--post-file") else "")
    bodies = options.values(*_WGET_BODIES)
    _send(command, method, options.operands, options.values("--header"), bodies, survey)


def _httpie(command: Command, survey: Survey) -> None:
    options = Options(command.words, _HTTPIE_VALUED)
    words, method = options.operands, ""
    if len(words) > 1 and words[0].upper() in (*MUTATING, "GET", "HEAD", "OPTIONS"):
        method, words = words[0], words[1:]
    if not words or options.has("--offline", "--help"):
        return
    url, *items = words
    fields = [item for item in items if _separator(item) in ("=", ":=", "@")]
    has_input = command.stdin is not None and not options.has("-I", "--ignore-stdin")
    if not method and (fields or has_input or options.has("--raw")):
        method = "POST"
    if url.startswith(":") and not url.startswith("://"):
        url = url.like("localhost" + (url[1:] if url[1:2] in "/" else url))
    elif "://" not in url and command.program in ("https", "xhs") and not url.startswith("$"):
        url = url.like(f"https://{url}")
    headers = [item for item in items if _separator(item) == ":"]
    _send(command, method, [url], headers, fields + options.values("--raw"), survey)


def _separator(item: str) -> str:
    """What an httpie item is: `a=1` and `a:=1` are data, `a==1` is a query, `A:1` a header."""
    for index, char in enumerate(item):
        if char in "=:@":
            return item[index : index + 2] if item[index + 1 : index + 2] == "=" else char
    return ""


def _send(
    command: Command, method: str, urls: list[Word], headers: list[Word], bodies: list[Word], survey: Survey
) -> None:
    if method.upper() not in MUTATING:
        return
    body = "\n".join([*bodies, survey.shown_input(command, bodies)])
    # A stray word is more likely the value of an unknown option than a second address.
    for url in [url for url in urls if "://" in url][:20] or urls[-1:]:
        request(survey, command.program, method, url, headers, body)
