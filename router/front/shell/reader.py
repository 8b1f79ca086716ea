"""Parses bash text and lists its simple commands, in the order in which they run.

The classifier reads a call's command with it, and the policy reads the commands that it suggests.
"""

from __future__ import annotations

from router.front.shell.command import Command, Pipeline, Stream, Unparsed, Word, joined, locate, unknown_word
from router.front.shell.grammar import INVALID, MAX_NESTING, TOO_DEEP, Mask, shared_parser
from router.front.shell.scope import PIPEFAIL, ShellScope
from router.front.shell.words import Expander, assigned_name
from router.front.shell.wrappers import find_actions, script_of, unwrap

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tree_sitter import Node

    from router.model.sets import FileVerb

    Stage = tuple[Node | None, list[Node]]  # A part of a pipeline and its redirects, which may stand alone.
    Proof = tuple[Command, ...]  # The commands that are sure to have succeeded if some text succeeds.

MAX_CHARACTERS = 100_000
MAX_TOKENS = 10_000
MAX_COMMANDS = 1_000
_MOST_FILES_KEPT = 50

_TOO_MANY = f"it has more than {MAX_COMMANDS:,} commands"

_SIMPLE_NODES = ("command", "declaration_command", "unset_command")
# The nodes that hold statements, each with what it adds to the `within` of the commands inside it.
_BLOCK_NODES = {
    **dict.fromkeys(("program", "compound_statement", "subshell", "do_group"), ()),
    **dict.fromkeys(("elif_clause", "else_clause", "case_item"), ()),
    **dict.fromkeys(("for_statement", "while_statement"), ("loop",)),
    **dict.fromkeys(("if_statement", "case_statement"), ("branch",)),
    "function_definition": ("function",),
}
# These blocks run all their statements once, and have the status of the last one.
_PLAIN_BLOCKS = ("program", "compound_statement", "subshell")
_USUAL_REDIRECTS = ("<", "0<", "<<<", ">", ">>", ">|", "1>", "1>>", "2>", "2>>", "&>", "&>>")
_OPERATORS_TO_BARS = bytes.maketrans(b";&()<>", b"||||||")


class ShellReader:
    """Reads one call's text, and any text that the call hands to a shell."""

    __slots__ = ("characters", "commands", "depth", "outermost", "parser", "proven", "tokens", "variables")

    def __init__(self, home: str, temp: str) -> None:
        self.commands: list[Command] = []
        self.outermost: Mask | None = None  # The mask of the call's own text.
        self.proven: Proof = ()  # What the success of the call's own text proves.
        self.parser = shared_parser()
        self.variables = {"HOME": Word(home), "TMPDIR": Word(temp), "TMP": Word(temp), "TEMP": Word(temp)}
        self.characters = self.tokens = self.depth = 0

    def read(self, text: str, folder: Word, within: tuple[str, ...] = ()) -> list[Command]:
        """Add the commands of `text` to `self.commands`, and return them. Raises Unparsed."""
        if len(text) > MAX_CHARACTERS:
            raise Unparsed(f"it is longer than {MAX_CHARACTERS:,} characters")
        first = len(self.commands)
        scope = ShellScope({**self.variables, "PWD": folder or unknown_word("$PWD")})
        is_own_text = self.outermost is None
        proof = self._read_text(text, scope.inner(*within))
        if is_own_text:
            self.proven = proof
        return self.commands[first:]

    def spend(self, characters: int, tokens: int = 0) -> None:
        """Count work against the limits, and raise Unparsed past them.

        A short text can cost much, because nested text is read again at each level and variables repeat.
        """
        self.characters += characters
        self.tokens += tokens
        if self.tokens > MAX_TOKENS:
            raise Unparsed(f"it has more than {MAX_TOKENS:,} words and operators")
        if self.characters > 3 * MAX_CHARACTERS:
            raise Unparsed("it expands to too much text")

    def _read_text(self, text: str, scope: ShellScope) -> Proof:
        self.spend(len(text), 1)
        mask = Mask(text)
        self.outermost = self.outermost or mask
        masked = mask.build()
        words_and_operators = masked.translate(_OPERATORS_TO_BARS).replace(b"|", b" | ").split()
        self.spend(0, len(words_and_operators))
        if masked.count(b"|") > MAX_COMMANDS:  # The parser takes quadratic time on a broken pipeline.
            raise Unparsed(_TOO_MANY)
        root = self.parser.parse(masked).root_node
        if root.has_error:
            raise Unparsed(INVALID)
        return self._read_node(root, mask, scope, [])

    def _read_node(self, node: Node, mask: Mask, scope: ShellScope, redirects: list[Node]) -> Proof:
        """`redirects` are passed down because tree-sitter hangs a last command's on its whole list."""
        self.depth += 1
        if self.depth > 3 * MAX_NESTING:
            raise Unparsed(TOO_DEEP)
        proof: Proof = ()
        if node.type in _SIMPLE_NODES:
            proof = self._read_simple(node.children + redirects, mask, scope)
        elif node.type in ("list", "pipeline", "redirected_statement"):
            proof = self._read_list(node, mask, scope, redirects)
        elif node.type == "negated_command":
            self._read_node(node.named_children[0], mask, scope.inner("negation"), redirects)
        elif node.type in _BLOCK_NODES:
            proof = self._read_block(node, mask, scope, redirects)
        elif node.is_named:
            self._expand(node, mask, scope)  # Any other word may hold substitutions.
        self.depth -= 1
        return proof

    def _read_list(self, node: Node, mask: Mask, outer: ShellScope, redirects: list[Node]) -> Proof:
        """Read pipelines that are joined by `&&` and `||`."""
        first = len(self.commands)
        proof: Proof = ()
        for operator, stages in _pipelines(node, redirects):
            scope = outer.inner()
            if operator == "||":
                scope.within += ("branch",)
            else:
                scope.proven += proof
            scope.conditions += tuple(self.commands[first:])
            nodes = [part for stage, its_redirects in stages for part in (stage, *its_redirects) if part]
            self._enter_pipeline(nodes, mask, scope, follows_or=operator == "||")
            own_proof = self._read_pipeline(stages, mask, scope)
            if operator != "||":
                proof += own_proof
            elif not any(map(never_succeeds, own_proof)):
                proof = ()  # Either side may be the one that has succeeded.
        return proof

    def _enter_pipeline(self, nodes: list[Node], mask: Mask, scope: ShellScope, follows_or: bool) -> None:
        if nodes and mask is self.outermost and scope.stdin is None:
            start = nodes[0].start_byte
            end = nodes[-1].end_byte
            scope.pipeline = Pipeline(start, end, len(self.commands), scope.folder, follows_or)

    def _read_pipeline(self, stages: list[Stage], mask: Mask, outer: ShellScope) -> Proof:
        pipe = outer.stdin
        proof: Proof = ()
        for number, (node, redirects) in enumerate(stages, 1):
            scope = outer
            if len(stages) > 1:
                scope = outer.inner("pipeline", subshell=True)
                scope.stdin = pipe
                if number < len(stages):
                    scope.stdout = pipe = Stream()
            if PIPEFAIL not in outer.variables:
                proof = ()  # A pipeline's status is that of its last part.
            if node is None:
                proof += self._read_simple(redirects, mask, scope)
            else:
                proof += self._read_node(node, mask, scope, redirects)
        # The tree puts a `!` on the first part, but bash negates the whole pipeline.
        if any(node and node.type == "negated_command" for node, _ in stages):
            return ()
        return proof

    def _read_block(self, node: Node, mask: Mask, outer: ShellScope, redirects: list[Node]) -> Proof:
        scope = outer.inner(
            *_BLOCK_NODES[node.type], subshell=node.type in ("subshell", "function_definition")
        )
        children = node.children
        values = []
        if node.type == "for_statement":
            values = node.children_by_field_name("value")
            children = children[2:]  # Skip `for NAME`.
            if values:
                children = children[1 + len(values) :]  # Skip `in VALUES`.
        for redirect in redirects + [child for child in children if child.type == "file_redirect"]:
            self._redirect(redirect, mask, scope)
        if variable := node.child_by_field_name("variable"):
            self._expand(variable, mask, scope)  # The `((...))` of a counting loop may hold substitutions.
            scope.loop_over(_source(variable, mask), [self._expand(value, mask, scope) for value in values])
        proof: Proof = ()
        for index, child in enumerate(children):
            if not child.is_named or child.type == "file_redirect":
                continue
            self._enter_pipeline([child], mask, scope, follows_or=False)
            if index + 1 < len(children) and children[index + 1].type == "&":
                self._read_node(child, mask, scope.inner("background", subshell=True), [])
                proof = ()
            elif child.type != "comment":
                proof = self._read_node(child, mask, scope, [])
        if node.type not in _PLAIN_BLOCKS:
            return ()
        return proof

    def _expander(self, mask: Mask, scope: ShellScope) -> Expander:
        def substitute(text: str) -> Word | None:
            inner = scope.inner("substitution", subshell=True)
            inner.stdout = Stream()
            inner.files = []
            inner.redirects = ()
            self._read_text(text, inner)
            return self._output_of(inner.stdout, scope)

        return Expander(mask, scope.variables, substitute, self.spend)

    def _output_of(self, stream: Stream, scope: ShellScope) -> Word | None:
        return scope.output_of(stream, len(self.commands))

    def _expand(self, node: Node, mask: Mask, scope: ShellScope) -> Word:
        return self._expander(mask, scope).word(node.start_byte, node.end_byte)

    def _redirect(self, node: Node, mask: Mask, scope: ShellScope) -> bool:
        """Apply a redirect to `scope`, and return whether it touches only stderr."""
        descriptor = ""
        operator_at = node.start_byte
        if number := node.child_by_field_name("descriptor"):
            descriptor = _source(number, mask)
            operator_at = number.end_byte
        target = node.child_by_field_name("destination")
        if target is None:
            scope.odd_streams = True
            return descriptor == "2"
        operator = mask.text[operator_at : target.start_byte].strip()
        if operator == "<" and mask.text.startswith("<<", operator_at):
            body = self._heredoc_body(operator_at, mask, scope)
            if descriptor in ("", "0"):
                scope.stdin = Stream(text=body)
            else:
                scope.odd_streams = True
            return False
        word = self._expand(target, mask, scope)
        if _is_odd_redirect(descriptor + operator, word):
            scope.odd_streams = True
        stream = _open_stream(operator, word, scope)
        if operator.startswith("<"):
            if descriptor in ("", "0"):
                scope.stdin = stream
        elif descriptor in ("", "1"):
            scope.stdout = stream
        return descriptor == "2"

    def _heredoc_body(self, at: int, mask: Mask, scope: ShellScope) -> Word:
        body, expands = mask.heredocs.get(at, ("", False))
        if not expands:
            return Word(body)
        text = self._expander(Mask(body), scope).interpolate(0, len(body))
        # Bash joins continued lines before it strips their tabs or looks for the delimiter.
        strips_tabs = mask.text.startswith("<<-", at)
        if body.endswith("\\\n") or (strips_tabs and "\\\n" in body):
            return unknown_word(text)
        return text

    def _read_simple(self, nodes: list[Node], mask: Mask, outer: ShellScope) -> Proof:
        """Read one simple command from the nodes of its assignments, words and redirects."""
        spans = _word_spans(nodes)
        assignment_count = 0
        for start, end in spans:
            if not assigned_name(mask.text[start:end]):
                break
            assignment_count += 1
        expander = self._expander(mask, outer)
        assignments = []
        for start, end in spans[:assignment_count]:
            value_at = mask.text.index("=", start) + 1
            assignments.append(joined([Word(mask.text[start:value_at]), expander.word(value_at, end)]))
            if assignment_count == len(spans):
                outer.assign(assignments[-1])  # With no program after it, it sets the shell's own variable.
        argv = []
        for span in spans[assignment_count:]:
            fields = expander.fields(*span)
            if len(fields) == 1 and mask is self.outermost:
                fields[0].span = span
            argv += fields
        scope = outer.inner()
        only_stderr = [self._redirect(node, mask, scope) for node in nodes if node.type == "file_redirect"]
        text = mask.text[nodes[0].start_byte : nodes[-1].end_byte]
        command, *in_its_script = self._run(text, argv, scope, assignments)
        if assignments or not all(only_stderr):
            command.plain = False
        return (command, *in_its_script)

    def _run(self, text: str, argv: list[Word], scope: ShellScope, assignments: list[Word]) -> Proof:
        """List a command, apply what it does to the shell, and read the commands that it runs in turn.

        The command itself comes first in the result.
        """
        if len(self.commands) >= MAX_COMMANDS:
            raise Unparsed(_TOO_MANY)
        command = _make_command(text, argv, scope, assignments)
        wrappers = command.within[len(scope.within) :]
        self.commands.append(command)
        scope.follow(command)
        proof: Proof = (command,)
        script = script_of(command)
        if script is not None:
            command.delegates = True
            shell = scope.inner(*wrappers, command.program, subshell=command.program != "eval")
            shell.variables["PWD"] = command.folder
            for assignment in assignments:
                shell.assign(assignment)
            if script not in command.words and command.program != "eval":
                shell.stdin = None  # The script itself came from there.
            if command.program != "eval":
                shell.variables.pop(PIPEFAIL, None)  # A new shell has its own options.
                if "pipefail" in command.words and "+o" not in command.words:
                    shell.variables[PIPEFAIL] = Word()
            proof += self._read_text(script, shell)
        elif scope.stdout and command.program:
            scope.stdout.writers.append(command)
        if command.program == "find" and "find" not in scope.within:
            for action in find_actions(command.words):
                self._run(" ".join(action), action, scope.inner(*wrappers, "find", subshell=True), [])
        return proof


def never_succeeds(command: Command) -> bool:
    """Return whether the command is `false` or a failing `exit`, as in `make || exit 1`."""
    if command.program == "exit":
        return len(command.words) == 1 and command.words[0].isdigit() and bool(command.words[0].strip("0"))
    return command.program == "false"


def _source(node: Node, mask: Mask) -> str:
    return mask.text[node.start_byte : node.end_byte]


def _pipelines(node: Node, redirects: list[Node]) -> list[tuple[str, list[Stage]]]:
    """Flatten a list into its pipelines, each with the `&&` or `||` before it.

    The tree can't be followed as it is, because it nests by position and not as bash groups commands.
    """
    stages: list[Stage] = []
    pipelines = [("", stages)]
    stack = [(node, redirects)]
    while stack:
        node, redirects = stack.pop()
        if node.type in ("list", "pipeline"):
            *others, last = node.children
            stack.append((last, redirects))
            stack.extend((child, []) for child in reversed(others))
        elif node.type == "redirected_statement":
            body = node.child_by_field_name("body")
            if body is None:
                stages.append((None, node.children + redirects))
            else:
                stack.append((body, node.children[1:] + redirects))
        elif node.type in ("&&", "||"):
            stages = []
            pipelines.append((node.type, stages))
        elif node.is_named:
            stages.append((node, redirects))
    return pipelines


def _word_spans(nodes: list[Node]) -> list[tuple[int, int]]:
    """Return the start and end of each word of a simple command. Nodes that touch make one word."""
    spans: list[tuple[int, int]] = []
    for node in nodes:
        parts = [node]
        if node.type == "file_redirect":
            # The tree takes the words after a redirect for more of its targets.
            parts = node.children_by_field_name("destination")[1:]
        for part in parts:
            start = part.start_byte
            if spans and spans[-1][1] == start:
                start, _ = spans.pop()
            spans.append((start, part.end_byte))
    return spans


def _is_odd_redirect(operator: str, target: Word) -> bool:
    """Whether a redirect goes to an unknown file, or moves or closes a descriptor in an unusual way."""
    is_known = not target.unknown and not target.glob
    if operator in _USUAL_REDIRECTS:
        # A name from mktemp is unknown too, but its folder is plain to see.
        is_temp_name = target.startswith("/") and "XXX" in target
        return not (is_known or is_temp_name)
    return not (is_known and operator + target in ("2>&1", ">&2"))


def _open_stream(operator: str, target: Word, scope: ShellScope) -> Stream:
    """Return the stream that a redirect opens. A known file is also added to the scope's files."""
    if operator == "<<<":
        return Stream(text=joined([target, Word("\n")]))
    if operator.endswith("&") and (target.isdigit() or target == "-"):
        if target == "1" and scope.stdout:
            return scope.stdout
        return Stream(Word(f"/dev/fd/{target}"))
    if target.unknown and target.startswith(("<(", ">(")):
        return Stream()
    path = locate(target, scope.folder)
    if not path.unknown:
        scope.files = [*scope.files[-_MOST_FILES_KEPT:], str(path)]
    stream = Stream(path, append=operator.endswith(">>"))
    stream.given = target
    if not target.startswith("/"):
        stream.given = joined([scope.folder, target], "/")
    verb: FileVerb = "write" if ">" in operator else "read"
    # A block's redirect is opened before any `cd` inside the block.
    opened = stream.given if path.startswith("/") else target
    scope.redirects = (*scope.redirects[-_MOST_FILES_KEPT:], (verb, opened))
    return stream


def _make_command(text: str, argv: list[Word], scope: ShellScope, assignments: list[Word]) -> Command:
    inner, folder, wrappers = unwrap(argv, scope.folder)
    command = Command(text, inner, folder, scope.within + wrappers)
    command.argv = argv
    command.stdin = scope.stdin
    command.stdout = scope.stdout
    command.files = list(scope.files)
    command.redirects = scope.redirects
    command.loops = scope.loops
    command.conditions = scope.conditions
    command.proven = scope.proven
    command.pipeline = scope.pipeline
    command.odd_streams = scope.odd_streams
    wrapper_words = argv[: len(argv) - len(inner)]  # They may set variables too, as in `env A=1 make`.
    command.assignments = [word for word in assignments + wrapper_words if assigned_name(word)]
    command.assigned = [assigned_name(word) for word in command.assignments]
    command.varies = any(word.varies for word in argv + assignments)
    is_alone = not (command.within or scope.stdin or scope.stdout)
    command.plain = is_alone and not command.varies and not any(word.glob for word in argv)
    return command
