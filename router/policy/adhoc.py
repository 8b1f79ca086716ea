"""The job of running ad-hoc code, such as with `python3 -c` or a script in the temp folder.

`AdhocJob` offers another shell or another runtime for the code, unless it uses a framework that the route
exempts.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from router.front.analysis import Analysis
from router.front.calls import Arguments, ToolCall
from router.front.codec import digest
from router.model.facts import Facts
from router.model.sets import Runtime
from router.policy.job import RUNTIME_LANGUAGES, Advice, Exemption, Job, Offer, Skip, cannot

if TYPE_CHECKING:
    from router.model.config import FrameworkException, Route, Rung

MAX_INLINE_LINES = 30
TEMP_SCRIPT = "temp-script"
TEMP_SCRIPT_STEPS = "Put the code in a file in the temp folder, run that, then delete it."
_LANGUAGE_TITLES = {"javascript": "JavaScript", "php": "PHP"}
# Node's standard library has no counterpart for these parts of Python's.
_PYTHON_ONLY = frozenset(
    """ast asyncio compileall configparser ctypes dataclasses dis email importlib inspect pickle platform
    plistlib py_compile site sqlite3 sysconfig tarfile tokenize
    tomllib typing unittest venv xml zipfile""".split()
)
# Code with one of these is asking about Python itself, which no other language can answer.
_ABOUT_PYTHON = ("sys.version", "sys.path", "sys.executable", "sys.prefix", "def __", ".__file__")
_INLINE_FORMS = {"node": "node -e", "python": "python3 -c"}


class AdhocJob(Job):
    why = "it is the preferred way to run ad-hoc code here"

    def __init__(self, route: Route, call: ToolCall, analysis: Analysis, facts: Facts) -> None:
        super().__init__(route, call, analysis, facts)
        self.work = analysis.adhoc[0]
        self.program = self.work.program
        self.subject = self.work.language
        # The target ignores spacing and quotes, which change when the code is sent again or to another shell.
        code = self.work.script or self.work.code or call.command
        self.targets = ["code:" + digest("".join(code.replace("'", '"').split()))]
        self.is_long = len((self.work.code or "").strip().split("\n")) > MAX_INLINE_LINES

    def exemption(self) -> Exemption | None:
        for name, framework in self.route["frameworkExceptions"].items():
            if not self._uses(framework):
                continue
            rationale = framework["rationale"] or "the config says so"
            reason = f"framework exception {name}: {rationale}"
            if framework["language"] == self.work.language:
                return Exemption(reason)
            text = f"prefer {_title(framework['language'])} for {name} code: {rationale}."
            return Exemption(reason, Advice(f"framework:{name}", text))
        if self.work.script:
            return Exemption("running a temp script is a step of the temp-script rung", self._script_advice())
        return None

    def _uses(self, framework: FrameworkException) -> bool:
        if any(name in framework["imports"] for work in self.analysis.adhoc for name in work.imports):
            return True
        return any(command.program in framework["commands"] for command in self.analysis.commands)

    def _script_advice(self) -> Advice:
        code = self.work.code or self.facts.disk.read_text(self.work.script) or ""
        lines = [line.strip() for line in code.split("\n")]
        statements = [line.rstrip(";") for line in lines if line and not line.startswith(("#", "//"))]
        we_asked_for_script = TEMP_SCRIPT in self.facts.memory.session["advised"]
        if len(statements) == 1 and ";" not in statements[0] and not we_asked_for_script:
            return Advice(
                "inline-script", "a single statement needs no script file: next time run it inline."
            )
        return Advice("clean-up", f"clean up when you are done: delete the temp script {self.work.script}.")

    def advice_on_passing(self) -> Advice | None:
        if self.work.language != "python" or self.work.stays:
            return None
        if self._why_not_inline_in("node") or not self.facts.disk.has_program("node"):
            return None
        return Advice("javascript", "for ad-hoc code this project prefers JavaScript (node -e) to Python.")

    def offers(self, rung: Rung) -> list[Offer]:
        if self.role_of(rung) == "editor":
            return [self._temp_script_offer(rung)]
        runtime = rung["conditions"]["runtime"]
        if not runtime:
            return self.shell_offer(rung)
        obstacle = self._why_not_inline_in(runtime)
        if obstacle and not self.is_at(rung):
            raise cannot(obstacle)
        if self.is_written_for(runtime):
            return self.shell_offer(rung)
        form = _INLINE_FORMS[runtime]
        command = self.for_shell(rung["tool"], f"{form} '...'", self.analysis.commands[-1].cwd)
        how = f"Write it in {_title(RUNTIME_LANGUAGES[runtime])}, as `{command}`."
        return self.shell_offer(rung, how, form)

    def _temp_script_offer(self, rung: Rung) -> Offer:
        """An editor on this route stands for writing the code to a temp script."""
        if not self.is_long or self.work.stays:
            raise Skip(
                f"advice only, for code that fails on its quoting or runs past {MAX_INLINE_LINES} lines"
            )
        how = f"This code runs past {MAX_INLINE_LINES} lines. {TEMP_SCRIPT_STEPS}"
        return Offer(rung["tools"][0], how=how, advice=TEMP_SCRIPT)

    def _why_not_inline_in(self, runtime: Runtime) -> str:
        """Return why this code can't be a one-liner for that runtime, or an empty string."""
        work = self.work
        if self.is_long:
            return f"the code runs past {MAX_INLINE_LINES} lines"
        if self.is_written_for(runtime):
            return ""
        imports = [*work.foreign_imports, *(name for name in work.imports if name in _PYTHON_ONLY)]
        if imports:
            return f"{runtime} can't stand in for code that imports {imports[0]}"
        if not work.is_bare:
            return "the code is run with variables, arguments or a wrapper of its own"
        if work.code is None:
            return "the call doesn't show its code"
        if any(mark in work.code for mark in _ABOUT_PYTHON):
            return "the code tries out Python itself"
        return ""

    def values(self, offer: Offer) -> Arguments:
        if offer.command:
            return self.shell_values("")  # The agent must write the code anew, in another language.
        return self.shell_values(self.call.command)


def _title(language: str) -> str:
    return _LANGUAGE_TITLES.get(language, language.capitalize())
