"""The values of an HTTP request, made by curl or by a CLI's raw API command."""

from __future__ import annotations

from router.base.codec import read_object
from router.base.paths import matches_any
from router.policy.carry import cannot
from router.policy.carry.flags import literal, split_flags
from router.policy.carry.values import Values, file_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.base.codec import Json
    from router.classify.work import CloudWork
    from router.model.config import Form, System
    from router.model.tools import Arguments
    from router.policy.job import Job
    from router.shell.command import Command

_FROM_CHECKOUT = ("{owner}", "{repo}", ":owner", ":repo")
_PLACEHOLDERS = (*_FROM_CHECKOUT, "{branch}", ":branch")


def request_values(
    command: Command, work: CloudWork, forms: dict[str, Form], system: System, job: Job
) -> Arguments:
    rules = system["carry"]
    table = rules["clients"].get(" ".join([command.program, *work.words]))
    if table is None:
        raise cannot(f"what {command.program} sends can't be told exactly")
    flags, operands = split_flags(command.words, table)
    addresses = operands[len(work.words) :] + [value for meaning, value in flags if meaning == "url"]
    if len(addresses) != 1:
        raise cannot("it is not one request")
    address = literal(addresses[0])
    paths = [
        address[len(root) :] for host in system["hosts"] if address.startswith(root := f"https://{host}/")
    ]
    if not paths and work.via != "cli":
        raise cannot("it goes to another address than the tool would")
    segments = (paths[0] if paths else address.removeprefix("/")).split("/")
    form, slots = _form_of(work.method, segments, forms)
    values = Values(form, command, job)
    for meaning, segment in slots:
        if (
            work.via != "cli"
            or segment not in _FROM_CHECKOUT
            or segment.strip("{:}") != meaning.split(":")[0]
        ):
            values.take_word(meaning, segment)

    bodies: list[Json] = []
    fields: list[tuple[str, object]] = []
    for role, word in flags:
        if role == "header":
            header = " ".join(word.lower().replace(":", ": ", 1).replace("{", "").replace("}", "").split())
            if not matches_any(rules["headers"], header):
                raise cannot("it sends a header that the tool would not")
        elif role in ("field", "typed-field"):
            key, _, text = literal(word).partition("=")
            fields.append((key, _typed(text, command, job) if role == "typed-field" else text))
        elif role in ("data", "raw-data", "data-file"):
            bodies.append(_body(str(role), literal(word), command, job))
    if len(bodies) + bool(fields) > 1:
        raise cannot("its body comes in several parts")
    for key, value in (bodies[0] if bodies else _gathered(fields)).items():
        if key not in form["fields"]:
            raise cannot("it sends a field that doesn't carry over")
        values.take(form["fields"][key], value)
    return values.finished()


def _form_of(method: str, segments: list[str], forms: dict[str, Form]) -> tuple[Form, list[tuple[str, str]]]:
    """The form for this request, and each `{NAME:KIND}` of its path with the segment that stands there."""
    for key, form in forms.items():
        verb, _, pattern = key.partition(" /")
        wanted = pattern.split("/")
        if verb == method and len(wanted) == len(segments):
            pairs = list(zip(wanted, segments, strict=True))
            if all(want == got or want.startswith("{") for want, got in pairs):
                return form, [(want[1:-1], got) for want, got in pairs if want.startswith("{")]
    raise cannot("this request is not known to carry over")


def _typed(text: str, command: Command, job: Job) -> object:
    if text.startswith("@"):
        return file_text(text[1:], command, job)
    if any(mark in text for mark in _PLACEHOLDERS):
        raise cannot("the program would fill in a field")
    if text.isascii() and text.lstrip("+-").isdigit():
        return int(text[:16]) if text.isdigit() else None
    return {"true": True, "false": False, "null": None}.get(text, text)


def _body(role: str, word: str, command: Command, job: Job) -> Json:
    text: str | None = word
    if role == "data-file" or (role == "data" and word.startswith("@")):
        text = file_text(word if role == "data-file" else word[1:], command, job)
    body = read_object(text.encode(errors="surrogatepass")) if text and text.lstrip().startswith("{") else {}
    if not body and "".join((text or "").split()) != "{}":
        raise cannot("its body is not a JSON object that can be seen")
    return body


def _gathered(fields: list[tuple[str, object]]) -> Json:
    """`key[]=a key[]=b` is a list."""
    body: Json = {}
    for key, value in fields:
        name = key.removesuffix("[]")
        if name != key and isinstance(body.setdefault(name, []), list):
            body[name].append(value)
        elif name in body:
            raise cannot("it gives a field twice")
        else:
            body[name] = value
    return body
