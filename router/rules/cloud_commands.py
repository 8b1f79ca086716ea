"""Translates a cloud command, such as `gh issue create` or a `curl` request, into named values.

The policy fills the input of the system's MCP tool with them. A tool takes over the whole call, so the
command must be all that the call does, and everything in it must be on one of the operation's `forms`.
Every function here raises Untranslatable otherwise.
"""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from router.front.calls import Arguments
from router.front.codec import Json, read_object
from router.front.paths import is_inside, matches_any
from router.front.shell.command import Command, Word
from router.front.shell.options import Options
from router.front.shell.words import assigned_name
from router.front.systems import Operation
from router.front.urls import Url
from router.front.work import CloudWork
from router.model.credentials import may_hold_credential
from router.model.facts import Facts, is_secret_file
from router.rules.repository import add_repository, is_name
from router.rules.translator import (
    JobView,
    NamedValues,
    Parts,
    Untranslatable,
    flag_value,
    literal,
    mapped_flags,
)

if TYPE_CHECKING:
    from router.model.config import Form, System, Translation

_WRAPPERS = ("env", "command")
_PRINTERS = ("cat", "echo", "printf")
_TRIMMERS = ("head", "tail", "cat")
# `gh api` fills these in from the checkout.
_REPOSITORY_PLACEHOLDERS = ("{owner}", "{repo}", ":owner", ":repo")
_PLACEHOLDERS = (*_REPOSITORY_PLACEHOLDERS, "{branch}", ":branch")
_JSON_WORDS = {"true": True, "false": False, "null": None}
_MOST_DIGITS = 16  # A longer number is too large for any tool, so the rest of it need not be read.


def carried_values(work: CloudWork, operation: Operation, job: JobView, most_bytes: int) -> Arguments:
    """Return all that the call sends, by name. A file that it sends may have at most `most_bytes`."""
    system, facts, commands = operation.system, job.facts, job.analysis.commands
    forge = system["carry"]["repository"]
    command = _sole_command(commands, work.program, facts)
    allowed_variables = list(system["carry"]["variables"])
    if forge:
        allowed_variables += [forge["hostVariable"], forge["repositoryVariable"]]
    variables = _variables_set(commands, command, allowed_variables)

    files = _SentFiles(command, facts, most_bytes)
    if work.method:
        values = _request_values(command, work, operation.entry["forms"], system, files)
    else:
        values = _cli_values(command, work, operation.entry["forms"], files)

    if forge and any(Url(url).authority != forge["host"] for url in facts.server_urls(system)):
        raise Untranslatable(f"the server is set up for another {system['title']} instance")
    if forge and work.via == "cli":
        slots = [slot for template in operation.entry["inputs"].values() for slot in template.values()]
        wanted = [name for name in ("repo", "head", "base") if f"${name}" in slots]
        add_repository(values, wanted, command.cwd, variables, forge, facts)
    if any(_may_hold_credential(value) for value in values.values()):
        raise Untranslatable("a value may hold a credential, which no message repeats")
    return values


def _may_hold_credential(value: object) -> bool:
    if isinstance(value, list):
        return any(_may_hold_credential(item) for item in value)
    return isinstance(value, str) and may_hold_credential(value)


def _sole_command(commands: list[Command], program: str, facts: Facts) -> Command:
    """Return the one command that does the work. The rest may only prepare its words or trim its output."""
    candidates = [command for command in commands if command.name == program]
    if len(candidates) != 1:
        raise Untranslatable(f"it is not one plain {program} command")
    command = candidates[0]
    position = commands.index(command)
    if command.odd_streams or not {*_WRAPPERS, "pipeline"}.issuperset(command.within):
        raise Untranslatable("it may not run, or not in the usual way")
    if not all(_only_prepares(earlier, facts) for earlier in commands[:position]):
        raise Untranslatable("it may depend on an earlier part of the command")

    output = command.stdout
    files = set(command.files)
    for later in commands[position + 1 :]:
        if output is None or later.stdin is not output or not _only_trims(later):
            raise Untranslatable("the command does more than this")
        output = later.stdout
        files.update(later.files)
    if command.stdin and command.stdin.path is not None:
        files.discard(command.stdin.path)
    if output is not None or files - {"/dev/null"}:
        raise Untranslatable("its output is captured")
    return command


def _only_prepares(command: Command, facts: Facts) -> bool:
    """Return whether the command only prints a word, enters a folder that exists, or sets variables."""
    if command.files or command.odd_streams or any(word.unknown or word.glob for word in command.words):
        return False
    if "substitution" in command.within:
        return command.name in _PRINTERS
    if command.within:
        return False
    if command.name == "cd" and len(command.words) == 1 and not command.args[0].startswith("-"):
        return not facts.sees_files or facts.disk.exists(command.locate(command.words[0]) + "/.")
    if command.name == "export":
        return all(assigned_name(word) for word in command.words)
    return not command.name


def _only_trims(command: Command) -> bool:
    has_only_counts = all(word == "-n" or word.lstrip("-n").isdigit() for word in command.words)
    return command.name in _TRIMMERS and has_only_counts and not command.odd_streams


def _variables_set(commands: list[Command], command: Command, allowed: list[str]) -> dict[str, str | None]:
    """Return the variables that the call sets, each with the value that `command` gets, or None if unsure."""
    variables: dict[str, str | None] = {}
    for other in commands:
        variables.update(dict.fromkeys(other.assigned))
        if other.name == "export":  # It may stand in a subshell, so its values aren't sure.
            variables.update(dict.fromkeys(assigned_name(word) for word in other.words))
    # The parser keeps neither these values nor a wrapper's options, such as that of `env -i`.
    for source in command.text.split():
        if source == command.name:
            break
        if name := assigned_name(source):
            variables[name] = source[len(name) + 1 :].strip("'\"")
        elif source not in _WRAPPERS:
            raise Untranslatable("it is not run in the usual way")
    if not all(matches_any(allowed, name) for name in variables):
        raise Untranslatable("it sets a variable that the tool would not see")
    return variables


class _SentFiles:
    """Reads the files that one command sends."""

    def __init__(self, command: Command, facts: Facts, most_bytes: int) -> None:
        self._command = command
        self._facts = facts
        self._most_bytes = most_bytes

    def text_of(self, name: str) -> str | None:
        """Return what the command would read from a file, or from `-`. None means files can't be seen."""
        stdin = self._command.stdin
        path = None
        if name != "-":
            path = self._command.locate(Word(name))
        elif stdin and stdin.text is not None:
            return literal(stdin.text)
        elif stdin:
            path = stdin.path
        if path is None or ".." in name.split("/"):  # After a link, `..` is not the folder that it seems.
            raise Untranslatable("only the shell knows what it sends")
        if not self._facts.sees_files:
            return None
        return self._read(literal(path))

    def _read(self, path: str) -> str:
        """The text goes into our message, so it must be one that the agent could read for itself."""
        facts = self._facts
        real = facts.disk.real_path(path)
        is_open = is_inside(real, facts.disk.real_path(facts.place.project)) or facts.place.is_temp(real)
        if not is_open or self._is_protected(path) or self._is_protected(real):
            raise Untranslatable("the file that it sends may be private")
        text = facts.disk.read_text(real)
        if text is None or "\ufffd" in text or len(text.encode()) > self._most_bytes:
            raise Untranslatable("the file that it sends is missing, large or not UTF-8")
        return text

    def _is_protected(self, path: str) -> bool:
        facts = self._facts
        return is_secret_file(path, facts) or bool(facts.host.protections.rule_against_reading(path))


class _CloudValues(NamedValues):
    """The values that a cloud command gives. None stands for one that it gives but that we can't see."""

    flag_kinds = ("text", "name", "number", "boolean", "list", "file")

    def __init__(self, form: Form, files: _SentFiles) -> None:
        super().__init__(form)
        self._choices = form["choices"]
        self._files = files

    def put(self, name: str, value: object) -> None:
        if name in self.given:
            raise Untranslatable(f"it gives {name} twice")
        self.given[name] = value

    def convert(self, name: str, kind: str, text: str) -> object:
        if kind == "file":
            content = self._files.text_of(text)
            if content is None:
                return None
            return self.checked(name, "", content)
        if kind == "number" and re.fullmatch("#?[0-9]+", text):
            return self.checked(name, kind, int(text.removeprefix("#")[:_MOST_DIGITS]))
        return self.checked(name, kind, text)

    def checked(self, name: str, kind: str, value: object) -> object:
        """Return the value if it is of this kind, in the tool's own word for it if the form has choices."""
        choices = self._choices.get(name)
        if not _is_of_kind(value, kind) or (choices and str(value) not in choices):
            raise Untranslatable(f"the tool would not take this {name} as it is")
        if choices:
            return choices[str(value)]
        return value

    def finished(self) -> Arguments:
        """Return the values that are given, together with those that the form implies."""
        values = self.translation["input"] | self.given
        self.check_needs(values)
        return values


def _is_of_kind(value: object, kind: str) -> bool:
    """Tools take an empty text or list for one that was left out, so only the kind `text` may be empty."""
    if kind == "number":
        return type(value) is int and 0 < value < 2**31
    if kind == "boolean":
        return isinstance(value, bool)
    if kind == "list":
        return isinstance(value, list) and bool(value) and all(_is_of_kind(item, "") for item in value)
    if not isinstance(value, str) or value.encode(errors="replace").decode() != value:
        return False
    if kind == "name":
        return is_name(value)
    return kind == "text" or bool(value.strip())


def _parts_of(command: Command, translation: Translation) -> Parts:
    options = Options(command.words, " ".join(translation["valued"]))
    if options.has_dashes or "-" in options.operands:
        raise Untranslatable("it has a lone `-` or `--` among its words")
    for flag in options.flags:
        # A cloud CLI reads `-t=x` as `-t x`, where getopt keeps the sign.
        is_next_word = any(flag.value is word for word in command.words)
        if flag.value and not is_next_word and len(flag.name) == 2:
            flag.value = flag.value.like(flag.value.removeprefix("="))
    return Parts(options.flags, options.operands)


def _cli_values(command: Command, work: CloudWork, forms: dict[str, Form], files: _SentFiles) -> Arguments:
    """Return the values of a command such as `gh issue close 7`."""
    for key, form in forms.items():
        verbs = key.split()
        if list(work.words[: len(verbs)]) != verbs:
            continue
        parts = _parts_of(command, form)
        values = _CloudValues(form, files)
        values.take_flags(parts.flags)
        if parts.operands[: len(verbs)] != verbs:
            raise Untranslatable("its operands are not those that the tool needs")
        for name, value in values.operand_values(parts.operands[len(verbs) :]).items():
            values.put(name, value)
        return values.finished()
    raise Untranslatable("this command is not known to carry over")


def _request_values(
    command: Command, work: CloudWork, forms: dict[str, Form], system: System, files: _SentFiles
) -> Arguments:
    """Return the values of an HTTP request, made by curl or by a CLI's raw API command."""
    client = system["carry"]["clients"].get(" ".join([command.program, *work.words]))
    if client is None:
        raise Untranslatable(f"what {command.program} sends can't be told exactly")
    parts = _parts_of(command, client)
    # A client's table maps each flag that takes a value to the part of the request that it gives.
    pieces = [
        (role, flag_value(word)) for role, word in mapped_flags(parts.flags, client) if isinstance(role, str)
    ]
    addresses = parts.operands[len(work.words) :] + [word for role, word in pieces if role == "url"]
    if len(addresses) != 1:
        raise Untranslatable("it is not one request")
    form, slots = _form_of(work.method, _path_of(literal(addresses[0]), work, system), forms)

    values = _CloudValues(form, files)
    for slot, segment in slots:
        name, _, kind = slot.partition(":")
        is_placeholder = segment in _REPOSITORY_PLACEHOLDERS and segment.strip("{:}") == name
        if not (is_placeholder and work.via == "cli"):
            values.put(name, values.convert(name, kind, segment))
    for role, word in pieces:
        if role == "header" and not matches_any(system["carry"]["headers"], _plain_header(word)):
            raise Untranslatable("it sends a header that the tool would not")
    for field, value in _body_of(pieces, files).items():
        if field not in form["fields"]:
            raise Untranslatable("it sends a field that doesn't carry over")
        name, _, kind = form["fields"][field].partition(":")
        values.put(name, values.checked(name, kind, value))
    return values.finished()


def _path_of(address: str, work: CloudWork, system: System) -> str:
    """Return a request's path, without its first slash. Only the system's own CLI may leave out the host."""
    for host in system["hosts"]:
        if address.startswith(f"https://{host}/"):
            return address.removeprefix(f"https://{host}/")
    if work.via != "cli":
        raise Untranslatable("it goes to another address than the tool would")
    return address.removeprefix("/")


def _form_of(method: str, path: str, forms: dict[str, Form]) -> tuple[Form, list[tuple[str, str]]]:
    """Return the request's form, and each `NAME:KIND` of its path with the segment that stands there."""
    for key, form in forms.items():
        form_method, _, pattern = key.partition(" /")
        if form_method != method or pattern.count("/") != path.count("/"):
            continue
        pairs = list(zip(pattern.split("/"), path.split("/"), strict=True))
        if all(wanted == segment or wanted.startswith("{") for wanted, segment in pairs):
            return form, [(wanted[1:-1], segment) for wanted, segment in pairs if wanted.startswith("{")]
    raise Untranslatable("this request is not known to carry over")


def _plain_header(header: str) -> str:
    """Return a header as the config lists it: in lower case, with single blanks, and `$x` for `${x}`."""
    spaced = header.lower().replace(":", ": ", 1)
    return " ".join(re.sub("[{}]", "", spaced).split())


def _body_of(pieces: list[tuple[str, Word]], files: _SentFiles) -> Json:
    """Return a request's body, which comes either as one JSON text or as separate fields."""
    bodies: list[Json] = []
    fields: list[tuple[str, object]] = []
    for role, word in pieces:
        if role == "field":
            key, _, text = literal(word).partition("=")
            fields.append((key, text))
        elif role == "typed-field":
            key, _, text = literal(word).partition("=")
            fields.append((key, _typed(text, files)))
        elif role == "data-file":
            bodies.append(_json_object(files.text_of(literal(word))))
        elif role == "data" and word.startswith("@"):
            bodies.append(_json_object(files.text_of(literal(word)[1:])))
        elif role in ("data", "raw-data"):
            bodies.append(_json_object(literal(word)))
    if len(bodies) > 1 or (bodies and fields):
        raise Untranslatable("its body comes in several parts")
    if bodies:
        return bodies[0]
    return _gathered(fields)


def _typed(text: str, files: _SentFiles) -> object:
    """Return the value that `gh api -F` makes of a text. A signed number gives None, which no kind takes."""
    if text.startswith("@"):
        return files.text_of(text[1:])
    if any(placeholder in text for placeholder in _PLACEHOLDERS):
        raise Untranslatable("the program would fill in a field")
    if re.fullmatch("[0-9]+", text):
        return int(text[:_MOST_DIGITS])
    if re.fullmatch("[+-]+[0-9]+", text):
        return None
    return _JSON_WORDS.get(text, text)


def _json_object(text: str | None) -> Json:
    if text and text.lstrip().startswith("{"):
        body = read_object(text.encode(errors="surrogatepass"))
        if body or "".join(text.split()) == "{}":
            return body
    raise Untranslatable("its body is not a JSON object that can be seen")


def _gathered(fields: list[tuple[str, object]]) -> Json:
    """Return the fields as an object, in which `key[]=a key[]=b` is a list."""
    body: Json = {}
    for key, value in fields:
        name = key.removesuffix("[]")
        if name != key and isinstance(body.setdefault(name, []), list):
            body[name].append(value)
        elif name in body:
            raise Untranslatable("it gives a field twice")
        else:
            body[name] = value
    return body
