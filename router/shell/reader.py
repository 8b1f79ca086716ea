"""Walks tree-sitter's tree and lists the simple commands, in the order in which they run."""

from __future__ import annotations

from router.shell.command import Command, Stream, Unparsed, Word, joined, locate, unknown_word
from router.shell.grammar import shared_parser
from router.shell.mask import INVALID, MAX_NESTING, TOO_DEEP, Mask
from router.shell.options import Options
from router.shell.scope import Scope
from router.shell.words import Expander, assigned_name
from router.shell.wrappers import find_actions, unwrap

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tree_sitter import Node

MAX_CHARACTERS = 100_000
MAX_TOKENS = 10_000
MAX_COMMANDS = 1_000

_TOO_MANY = f"it has more than {MAX_COMMANDS:,} commands"
_SHELLS = ("bash", "sh", "zsh", "dash", "ksh", "ash")

_SIMPLE = ("command", "declaration_command", "unset_command")
_LOOPS = ("for_statement", "while_statement")
_BLOCKS = (
    *("program", "compound_statement", "do_group", "negated_command", "if_statement", "elif_clause"),
    *("else_clause", "case_statement", "case_item", "subshell", "function_definition", *_LOOPS),
)
_SETTINGS = {
    **dict.fromkeys(_LOOPS, "loop"),
    **dict.fromkeys(("if_statement", "case_statement"), "branch"),
    "function_definition": "function",
}
_USUAL_REDIRECTS = ("<", "0<", "<<<", ">", ">>", ">|", "1>", "1>>", "2>", "2>>", "&>", "&>>")
_SEPARATORS = bytes(byte if chr(byte) not in ";&|()<>" else ord("|") for byte in range(256))


class Reader:
    """Reads one call's text, and any text that it hands to a shell. Raises `Unparsed`."""

    __slots__ = ("characters", "commands", "depth", "outermost", "parser", "tokens", "variables")

    def __init__(self, home: str, temp: str) -> None:
        self.commands: list[Command] = []
        self.outermost: Mask | None = None  # of the call's own text
        self.parser = shared_parser()
        self.variables = {"HOME": Word(home), "TMPDIR": Word(temp), "TMP": Word(temp), "TEMP": Word(temp)}
        self.characters = self.tokens = self.depth = 0

    def read(self, text: str, folder: Word, within: tuple[str, ...] = ()) -> list[Command]:
        if len(text) > MAX_CHARACTERS:
            raise Unparsed(f"it is longer than {MAX_CHARACTERS:,} characters")
        first = len(self.commands)
        scope = Scope({**self.variables, "PWD": folder or unknown_word("$PWD")})
        self._text(text, scope.inner(*within))
        return self.commands[first:]

    def spend(self, characters: int, tokens: int = 0) -> None:
        """Nested text is read again at each level, and variables repeat theirs: bound the total."""
        self.characters += characters
        self.tokens += tokens
        if self.tokens > MAX_TOKENS:
            raise Unparsed(f"it has more than {MAX_TOKENS:,} words and operators")
        if self.characters > 3 * MAX_CHARACTERS:
            raise Unparsed("it expands to too much text")

    def _text(self, text: str, scope: Scope) -> None:
        self.spend(len(text), 1)
        mask = Mask(text)
        self.outermost = self.outermost or mask
        masked = mask.build()
        self.spend(0, len(masked.translate(_SEPARATORS).replace(b"|", b" | ").split()))
        if masked.count(b"|") > MAX_COMMANDS:  # the parser's time is quadratic in a broken pipeline
            raise Unparsed(_TOO_MANY)
        root = self.parser.parse(masked).root_node
        if root.has_error:
            raise Unparsed(INVALID)
        self._node(root, mask, scope, [])

    def _node(self, node: Node, mask: Mask, scope: Scope, redirects: list[Node]) -> None:
        """tree-sitter hangs a last command's redirects on its whole list, so they are passed down."""
        self.depth += 1
        if self.depth > 3 * MAX_NESTING:
            raise Unparsed(TOO_DEEP)
        kind = node.type
        if kind in _SIMPLE:
            self._simple(node.children + redirects, mask, scope)
        elif kind in ("list", "pipeline", "redirected_statement"):
            self._chain(node, mask, scope, redirects)
        elif kind == "negated_command":
            self._node(node.named_children[0], mask, scope.inner("negation"), redirects)
        elif kind in _BLOCKS:
            self._block(node, mask, scope, redirects)
        elif node.is_named:
            self._expander(mask, scope).word(node.start_byte, node.end_byte)
        self.depth -= 1

    def _chain(self, node: Node, mask: Mask, scope: Scope, redirects: list[Node]) -> None:
        """Lists and pipelines, flattened: the tree nests them by position, not as bash groups them."""
        pipelines: list[list[tuple[Node | None, list[Node]]]] = [[]]
        operators, first, outer = [""], len(self.commands), scope
        stack = [(node, redirects)]
        while stack:
            node, redirects = stack.pop()
            if node.type in ("list", "pipeline"):
                *others, last = node.children
                stack += [(last, redirects), *((child, []) for child in reversed(others))]
            elif node.type == "redirected_statement":
                body = node.child_by_field_name("body")
                if body is None:
                    pipelines[-1].append((None, node.children + redirects))
                else:
                    stack.append((body, node.children[1:] + redirects))
            elif node.type in ("&&", "||"):
                pipelines.append([])
                operators.append(node.type)
            elif node.is_named:
                pipelines[-1].append((node, redirects))
        for operator, stages in zip(operators, pipelines, strict=True):
            scope = outer.inner("branch") if operator == "||" else outer.inner()
            scope.conditions += tuple(self.commands[first:])
            pipe = scope.stdin
            for index, (stage, redirects) in enumerate(stages, 1):
                inner = scope
                if len(stages) > 1:
                    inner = scope.inner("pipeline", subshell=True)
                    inner.stdin = pipe
                    inner.stdout = pipe = Stream() if index < len(stages) else scope.stdout
                if stage is None:
                    self._simple(redirects, mask, inner)
                else:
                    self._node(stage, mask, inner, redirects)

    def _block(self, node: Node, mask: Mask, scope: Scope, redirects: list[Node]) -> None:
        kind = node.type
        within = (_SETTINGS[kind],) if kind in _SETTINGS else ()
        scope = scope.inner(*within, subshell=kind in ("subshell", "function_definition"))
        values = node.children_by_field_name("value") if kind == "for_statement" else []
        children = (
            node.children[2 + len(values) + bool(values) :] if kind == "for_statement" else node.children
        )
        for redirect in redirects + [child for child in children if child.type == "file_redirect"]:
            self._redirect(redirect, mask, scope)
        if variable := node.child_by_field_name("variable"):
            expander = self._expander(mask, scope)
            expander.word(variable.start_byte, variable.end_byte)  # `((...))` may hold substitutions
            words = [expander.word(value.start_byte, value.end_byte) for value in values]
            scope.loop_over(mask.text[variable.start_byte : variable.end_byte], words)
        for index, child in enumerate(children):
            if child.is_named and child.type != "file_redirect":
                in_background = index + 1 < len(children) and children[index + 1].type == "&"
                self._node(
                    child, mask, scope.inner("background", subshell=True) if in_background else scope, []
                )

    def _expander(self, mask: Mask, scope: Scope) -> Expander:
        def substitute(text: str) -> Word | None:
            inner = scope.inner("substitution", subshell=True)
            inner.stdout, inner.files = Stream(), []
            self._text(text, inner)
            return scope.output_of(inner.stdout, len(self.commands))

        return Expander(mask, scope.variables, substitute, self.spend)

    def _redirect(self, node: Node, mask: Mask, scope: Scope) -> bool:
        """Apply a redirect to `scope`. Returns whether it touches only stderr."""
        number = node.child_by_field_name("descriptor")
        descriptor = mask.text[number.start_byte : number.end_byte] if number else ""
        at = number.end_byte if number else node.start_byte
        target = node.child_by_field_name("destination")
        if target is None:
            scope.odd_streams = True
            return descriptor == "2"
        operator = mask.text[at : target.start_byte].strip()
        if operator == "<" and mask.text.startswith("<<", at):
            body, expands = mask.heredocs.get(at, ("", False))
            text = self._expander(Mask(body), scope).interpolate(0, len(body)) if expands else Word(body)
            # Bash joins continued lines before it strips their tabs or looks for the delimiter.
            if expands and (body.endswith("\\\n") or (mask.text[at + 2] == "-" and "\\\n" in body)):
                text = unknown_word(text)
            if descriptor in ("", "0"):
                scope.stdin = Stream(text=text)
            else:
                scope.odd_streams = True
            return False
        word = self._expander(mask, scope).word(target.start_byte, target.end_byte)
        form = descriptor + operator
        if word.unknown or word.glob or not (form in _USUAL_REDIRECTS or form + word in ("2>&1", ">&2")):
            # A name from mktemp is unknown too, but its folder is plain to see.
            is_temp_name = word.startswith("/") and "XXX" in word and form in _USUAL_REDIRECTS
            scope.odd_streams = scope.odd_streams or not is_temp_name
        if operator == "<<<":
            stream = Stream(text=joined([word, Word("\n")]))
        elif operator.endswith("&") and (word.isdigit() or word == "-"):
            stream = scope.stdout if word == "1" and scope.stdout else Stream(Word(f"/dev/fd/{word}"))
        elif word.unknown and word.startswith(("<(", ">(")):
            stream = Stream()
        else:
            path = locate(word, scope.folder)
            stream = Stream(path, append=operator.endswith(">>"))
            stream.given = word if word.startswith("/") else joined([scope.folder, word], "/")
            if not path.unknown:
                scope.files = [*scope.files[-50:], str(path)]
        if operator.startswith("<") and descriptor in ("", "0"):
            scope.stdin = stream
        elif not operator.startswith("<") and descriptor in ("", "1"):
            scope.stdout = stream
        return descriptor == "2"

    def _simple(self, nodes: list[Node], mask: Mask, scope: Scope) -> None:
        redirects = [node for node in nodes if node.type == "file_redirect"]
        spans: list[tuple[int, int]] = []
        for node in nodes:
            # The tree takes the words after a redirect for more of its targets.
            parts = node.children_by_field_name("destination")[1:] if node.type == "file_redirect" else [node]
            for part in parts:
                start = spans.pop()[0] if spans and spans[-1][1] == part.start_byte else part.start_byte
                spans.append((start, part.end_byte))
        count = 0
        while count < len(spans) and assigned_name(mask.text[spans[count][0] : spans[count][1]]):
            count += 1
        expander = self._expander(mask, scope)
        assignments = []
        for start, end in spans[:count]:
            value = mask.text.index("=", start) + 1
            assignments.append(joined([Word(mask.text[start:value]), expander.word(value, end)]))
            if count == len(spans):
                scope.assign(assignments[-1])
        argv = []
        for span in spans[count:]:
            argv += (fields := expander.fields(*span))
            if len(fields) == 1 and mask is self.outermost:
                fields[0].span = span
        inner = scope.inner()
        only_stderr = [self._redirect(redirect, mask, inner) for redirect in redirects]
        command = self._run(mask.text[nodes[0].start_byte : nodes[-1].end_byte], argv, inner, assignments)
        command.plain = command.plain and all(only_stderr) and not assignments

    def _run(self, text: str, argv: list[Word], scope: Scope, assignments: list[Word]) -> Command:
        if len(self.commands) >= MAX_COMMANDS:
            raise Unparsed(_TOO_MANY)
        inner, folder, wrappers = unwrap(argv, scope.folder)
        command = Command(text, inner, folder, scope.within + wrappers)
        command.argv = argv
        command.stdin, command.stdout, command.files = scope.stdin, scope.stdout, list(scope.files)
        command.conditions, command.odd_streams = scope.conditions, scope.odd_streams
        settings = assignments + argv[: len(argv) - len(inner)] if wrappers else assignments
        command.assigned = [name for word in settings if (name := assigned_name(word))]
        command.varies = any(word.varies for word in argv + assignments)
        is_alone = not (command.within or scope.stdin or scope.stdout)
        command.plain = is_alone and not command.varies and not any(word.glob for word in argv)
        self.commands.append(command)
        scope.follow(command)
        script = _script(command)
        if script is not None:
            command.delegates = True
            shell = scope.inner(*wrappers, command.program, subshell=command.program != "eval")
            shell.variables["PWD"] = folder
            for assignment in assignments:
                shell.assign(assignment)
            if script not in command.words and command.program != "eval":
                shell.stdin = None  # the script itself came from there
            self._text(script, shell)
        elif scope.stdout and command.program:
            scope.stdout.writers.append(command)
        if command.program == "find" and "find" not in scope.within:
            for action in find_actions(command.words):
                self._run(" ".join(action), action, scope.inner(*wrappers, "find", subshell=True), [])
        return command


def _script(command: Command) -> Word | None:
    """The text that a shell or `eval` is given to run, when the command shows it."""
    if command.program == "eval":
        return joined(command.words, " ")
    if command.program not in _SHELLS:
        return None
    options = Options(command.words, "-o -O --rcfile --init-file", stop_after="")
    if options.has("-n"):
        return None
    if options.has("-c"):
        return options.operands[0] if options.operands else None
    if options.has("-s") or options.operands[:1] in ([], ["-"], ["/dev/stdin"]):
        from router.shell.output import text_of

        return text_of(command.stdin)
    return None
