"""Whether zsh runs a command just as bash would. We read commands as bash, and macOS runs them in zsh.

Words are held to a list of what the two shells are known to read alike.
"""

from __future__ import annotations

from router.shell.mask import Mask

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.shell.command import Command

_PLAIN_SIGNS = frozenset("-_./,:@%+=<>&| \t\n")
_SHARED_ESCAPES = ("n", "t", "r")
# zsh gives these names a meaning of its own: `path` is its PATH, and `status` can't be set.
_SPECIAL_NAMES = frozenset(
    """aliases argv builtins cdpath commands dirstack fignore fpath funcstack functions galiases histchars
    history jobdirs jobstates jobtexts keymaps mailpath manpath module_path modules nameddirs options
    parameters path pipestatus prompt psvar reswords saliases signals status termcap terminfo userdirs
    watch widgets""".split()
)


def reads_alike(mask: Mask) -> bool:
    """For what spans the whole command: its redirects and its heredocs."""
    bodies = [body for body, expands in mask.heredocs.values() if expands]
    return _redirects_alike(mask) and not any(map(_has_own_expansion, bodies))


def _redirects_alike(mask: Mask) -> bool:
    """Given two outputs, zsh writes to both, and given two inputs it reads both. A pipe counts as one."""
    masked = mask.masked.decode()
    if any(sign == ">" and mask.text.startswith("!", at + 1) for at, sign in enumerate(masked)):
        return False  # To zsh, `>!` is one operator.
    for spelling, plain in ((">>", ">"), (">|", ">"), (" 2>", " "), ("<<<", "<"), ("&&", ";"), ("||", ";")):
        masked = masked.replace(spelling, plain)
    # A line that ends in a pipe goes on in the next one.
    masked = "|".join(part.lstrip() for part in masked.split("|"))
    for pipeline in masked.replace("\n", ";").split(";"):
        stages = pipeline.split("|")
        for number, stage in enumerate(stages, 1):
            inputs = stage.count("<") + (number > 1)
            outputs = stage.count(">") + (number < len(stages))
            if inputs > 1 or outputs > 1:
                return False
    return True


def runs_alike(command: Command) -> bool:
    program, words = command.program, command.words
    if not program and (command.stdin or command.stdout) and "substitution" not in command.within:
        return False  # For a redirect with no command, zsh runs `cat`.
    if program in ("", "cd", "set") and "pipeline" in command.within:
        return False  # zsh runs the last part of a pipeline in the shell itself.
    if not _SPECIAL_NAMES.isdisjoint(command.assigned):
        return False
    if program == "echo" and any("\\" in word or word == "-" for word in words):
        return False
    if program == "printf" and not _has_shared_escapes("".join(words[: 2 if words[:1] == ["--"] else 1])):
        return False
    if program == "cd" and "".join(words).startswith("+"):
        return False
    return _is_spelled_alike(command)


def _is_spelled_alike(command: Command) -> bool:
    text, mask = command.text, Mask(command.text)
    # Only bash splits the value of a variable into words.
    may_split = any(word.varies and not word.unknown for word in command.argv)
    signs = _PLAIN_SIGNS | {"[", "]"} if command.program == "[" else _PLAIN_SIGNS
    if _has_own_expansion(text) or (command.varies and _has_modifier(text)):
        return False
    at = 0
    while at < len(text):
        sign, pair = text[at], text[at : at + 2]
        end = mask.end_of(at) if sign in "\\'\"$" else at + 1
        if pair == "$'":
            is_alike = _has_shared_escapes(text[at:end])
        elif sign == "$":
            is_alike = pair != '$"' and not may_split
        elif sign == "=":
            is_alike = at > 0 and text[at - 1] not in " \t<>=:'\""  # `=ls` is the path of ls.
        else:
            is_alike = sign in "\\'\"" or sign in signs or sign.isalnum() or pair == "~/"
        if not is_alike and pair != "= ":
            return False
        at = end
    return True


def _has_own_expansion(text: str) -> bool:
    """Bash leaves these as they are."""
    return any(f"${sign}" in text for sign in "=~^+")


def _has_modifier(text: str) -> bool:
    """To zsh, `$name:h` is a folder and `$name[1]` a letter, also inside double quotes."""
    for rest in text.split("$")[1:]:
        after = next((sign for sign in rest if not sign.isalnum() and sign != "_"), "")
        if after in (":", "["):
            return True
    return False


def _has_shared_escapes(text: str) -> bool:
    return all(rest.startswith(_SHARED_ESCAPES) for rest in text.replace("\\\\", "").split("\\")[1:])
