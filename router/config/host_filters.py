"""Work out which calls a host needs to show us, so that it can let all others through by itself.

The tools and systems in use shape the hooks' matchers and the generated section. Those files get committed,
so the rest of the catalogue must not affect them.

The word test is for the plugin's mod. It restates the front's two word tests as two
regular expressions that mean the same in Python and in JavaScript. It is coarser than they are, and just as
sound: a command that doesn't match has no class and fits no route.

The resident process imports this module, so it must not import the schema.
"""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from router.front.calls import split_tool
from router.front.config import REPLACEMENT_ERRORS, Config
from router.front.prefilter import NEED_AN_OPTION
from router.front.programs import CHANGE_FILES, FAMILIES, ONLY_MOVE_FILES, SCRIPT_SUFFIXES, WRAPPERS
from router.front.rule_filter import literal_part

if TYPE_CHECKING:
    from router.model.config import System, ToolEntry

# This is removed from a command before the word test: harmless redirects, and quotes that split words.
IGNORED = r"(?:>&[12]|> ?/dev/null)(?=[ \t\n;&|)]|$)|\\\n|(?<!\$)'|[\"\\]"
_ANYTHING = r"[\s\S]*"
_WORDS_BEFORE_A_COMMAND = "if then elif else while until do exec execdir ok okdir eval".split()


def tools_in_use(config: Config) -> dict[str, ToolEntry]:
    """Return the built-in tools, and the tools of the servers that the config uses."""
    servers = {"", *config.servers_in_use}
    return {name: entry for name, entry in config.all_tools().items() if split_tool(name)[0] in servers}


def systems_in_use(config: Config) -> list[System]:
    return [system for system in config.systems.values() if system["server"] in config.servers_in_use]


def word_test(config: Config, shell: str) -> str:
    """Return the pattern that a command of the `shell` tool must hold to be worth judging."""
    not_by_name_alone = ("git", ".", *ONLY_MOVE_FILES, *NEED_AN_OPTION)
    programs = [name for name in FAMILIES if name not in not_by_name_alone]
    keywords = config.prompt_routing["keywords"]
    tests = [
        ">",
        r"\$'",
        # A variable that the command sets may spell a program's name in parts.
        rf"={_ANYTHING}\$",
        _any_word([*programs, *config.programs]),
        _all_words(["git", "apply"]),
        *_option_tests(),
        *_script_tests(),
        *(_escaped(word) for keyword_and_server in keywords.items() for word in keyword_and_server),
        *_rule_tests(config, shell),
        *_check_tests(config),
    ]
    return "|".join(dict.fromkeys(tests))


def _option_tests() -> list[str]:
    """Return tests for the programs that matter only with certain options, as `sed` does with `-i`."""
    tests = []
    for name, (letters, long_options) in NEED_AN_OPTION.items():
        # An expansion may turn out to be such an option.
        options = [r"[$`]", *long_options]
        if letters:
            options.append(rf"\s-[^\s-]*[{letters}]")
        tests.append(f"{_any_word([name])}{_ANYTHING}(?:{'|'.join(options)})")
    return tests


def _script_tests() -> list[str]:
    """Return tests for a script's path where a program may stand, and for a file that is sourced."""
    script = rf"\.(?:{'|'.join(SCRIPT_SUFFIXES)})(?![A-Za-z0-9_])"
    leaders = _any_word([*_WORDS_BEFORE_A_COMMAND, *(words.split()[0] for words in WRAPPERS)])
    start = r"(?:^|[;&|(){!`\n])[ \t]*"
    return [
        # The script is a command's first word.
        rf"{start}[^\s;&|]*{script}",
        # It comes after an assignment, a redirect or the `.` that sources it.
        rf"{start}(?:[^\s;&|]*[=<]|[0-9]+ |\.[ \t]){_ANYTHING}{script}",
        # It comes after a keyword or a wrapper.
        rf"(?:{leaders}|-exec|-ok){_ANYTHING}{script}",
    ]


def _rule_tests(config: Config, shell: str) -> list[str]:
    """Return tests for the commands that the rules may match."""
    tests: list[str] = []
    for _, tools, programs, kind in config.triggers:
        if kind == "edit" or (tools and not config.covers(tools, shell)):
            continue
        if kind in ("changes", "changes and reads"):
            tests.append(_any_word([name for name, needed in CHANGE_FILES.items() if not needed]))
            tests += [_all_words([name, word]) for name, needed in CHANGE_FILES.items() for word in needed]
            if kind == "changes and reads":
                tests += [r"[*?\[{]", *_path_tests(programs)]  # A glob may spell the path.
        elif programs:
            tests += map(_all_needs, programs)
        elif kind == "url":
            tests.append("://")
        else:
            tests.append("^")  # Any command may fit this rule.
    return tests


def folder_test(config: Config) -> str:
    """Return the pattern for the folders in which any command is worth judging, or "" if there are none."""
    globs = [parts for _, _, globs, kind in config.triggers if kind == "changes and reads" for parts in globs]
    return "|".join(_path_tests(globs))


def obstacle_test(config: Config) -> str:
    """Return the pattern for an output, in lower case, which may show that a replacement could not run."""
    if REPLACEMENT_ERRORS not in config.servers:
        return ""
    parts = [literal_part(text.lower()) for text in config.servers[REPLACEMENT_ERRORS]["failures"]]
    return "|".join(_escaped(max(part.replace("'", '"').split('"'), key=len)) for part in parts)


def _path_tests(globs: list[list[str]]) -> list[str]:
    """Return a test for each glob.

    Its last literal part is in the command, or else in the command's folder.
    """
    return [_escaped(literal_part(names[-1])) if names else "^" for names in globs]


def _check_tests(config: Config) -> list[str]:
    """Return tests for the commands that may run a check. We learn a call's folder only if the mod waits."""
    if not config.checks:
        return []
    return [_any_word(config.checks["programs"])]


def _any_word(words: list[str]) -> str:
    """Return a pattern for any of the words. Digits may follow a word, as in `python3`."""
    return rf"(?<![A-Za-z0-9_])(?:{'|'.join(map(_escaped, dict.fromkeys(words)))})(?![A-Za-z_])"


def _all_words(words: list[str]) -> str:
    """Return a pattern for all of the words, in any order."""
    return "^" + "".join(f"(?={_ANYTHING}{_any_word([word])})" for word in words)


def _all_needs(needs: list[str]) -> str:
    """Return a pattern for all of a rule's needs, which `trigger_words` describes."""
    choices = ("|".join(map(_sign, need.split())) for need in needs)
    return "^" + "".join(f"(?={_ANYTHING}(?:{signs}))" for signs in choices)


def _sign(sign: str) -> str:
    if sign.startswith("*"):
        return _escaped(sign[1:])
    if sign.startswith("/"):
        return rf"{_escaped(sign[1:])}/*(?![A-Za-z0-9_/])"
    if sign.startswith("-"):
        return rf"(?<![A-Za-z0-9-])-[^\s-]*{sign[1:]}"
    return _any_word([sign])


def _escaped(text: str) -> str:
    """Return a pattern for a text once its quoting is removed.

    `re.escape` won't do, since it also escapes characters that JavaScript may refuse to see escaped.
    """
    unquoted = re.sub(r"""['"\\]""", "", text)
    return re.sub(r"[$^.*+?()\[\]{}|]", r"\\\g<0>", unquoted)
