"""Running ad-hoc code, and the frameworks that are exempt from its route."""

from __future__ import annotations

from router.base.codec import digest
from router.classify.call import shell_command
from router.policy.decision import Offer, Skip
from router.policy.job import RUNTIME_LANGUAGES, Job

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.classify.work import Analysis
    from router.model.config import FrameworkException, Route, Rung
    from router.model.sets import Runtime
    from router.model.tools import Arguments, ToolCall
    from router.policy.facts import Facts

MAX_INLINE_LINES = 30
TEMP_SCRIPT = "temp-script"
TEMP_SCRIPT_STEPS = "Put the code in a file in the temp folder, run that, then delete it."
_TITLES = {"javascript": "JavaScript", "php": "PHP"}
# Parts of Python's standard library that Node's has no counterpart for.
_PYTHON_ONLY = frozenset(
    """ast asyncio compileall configparser ctypes dataclasses dis email importlib inspect pickle platform
    plistlib py_compile site sqlite3 sysconfig tarfile tokenize
    tomllib typing unittest venv xml zipfile""".split()
)
_ABOUT_PYTHON = ("sys.version", "sys.path", "sys.executable", "sys.prefix", "def __", ".__file__")
_INLINE_FORMS = {"node": "node -e", "python": "python3 -c"}


class AdhocJob(Job):
    why = "it is the preferred way to run ad-hoc code here"

    def __init__(self, route: Route, call: ToolCall, analysis: Analysis, facts: Facts) -> None:
        super().__init__(route, call, analysis, facts)
        self.work = analysis.adhoc[0]
        self.program = self.work.program
        self.subject = self.work.language
        # Spacing and quotes change when the same code is sent again, or through another shell.
        code = self.work.script or self.work.code or shell_command(call, self.config)
        self.targets = ["code:" + digest("".join(code.replace("'", '"').split()))]
        self.is_long = len((self.work.code or "").strip().split("\n")) > MAX_INLINE_LINES

    def exemption(self) -> tuple[str, tuple[str, str] | None] | None:
        for name, exception in self.route["frameworkExceptions"].items():
            if self._uses(exception):
                language, because = exception["language"], exception["rationale"] or "the config says so"
                reason = f"framework exception {name}: {because}"
                if language == self.work.language:
                    return reason, None
                return reason, (f"framework:{name}", f"prefer {_title(language)} for {name} code: {because}.")
        if self.work.script:
            return "running a temp script is a step of the temp-script rung", self._script_advice()
        return None

    def _uses(self, exception: FrameworkException) -> bool:
        imported = any(name in exception["imports"] for work in self.analysis.adhoc for name in work.imports)
        return imported or any(command.program in exception["commands"] for command in self.analysis.commands)

    def _script_advice(self) -> tuple[str, str]:
        code = self.work.code or self.facts.disk.read_text(self.work.script) or ""
        lines = [line.strip() for line in code.split("\n")]
        statements = [line.rstrip(";") for line in lines if line and not line.startswith(("#", "//"))]
        was_advised = TEMP_SCRIPT in self.facts.memory.session["advised"]
        if len(statements) == 1 and ";" not in statements[0] and not was_advised:
            return "inline-script", "a single statement needs no script file: next time run it inline."
        return "clean-up", f"clean up when you are done: delete the temp script {self.work.script}."

    def advice_on_passing(self) -> tuple[str, str] | None:
        work = self.work
        if (
            work.language != "python"
            or work.stays
            or self._obstacle("node")
            or not self.facts.disk.has_program("node")
        ):
            return None
        return "javascript", "for ad-hoc code this project prefers JavaScript (node -e) to Python."

    def offers(self, rung: Rung) -> list[Offer]:
        if self.role_of(rung) == "editor":
            if not self.is_long or self.work.stays:
                raise Skip(
                    f"advice only, for code that fails on its quoting or runs past {MAX_INLINE_LINES} lines"
                )
            how = f"This code runs past {MAX_INLINE_LINES} lines. {TEMP_SCRIPT_STEPS}"
            return [Offer(rung["tools"][0], how=how, advice=TEMP_SCRIPT)]
        runtime = rung["conditions"]["runtime"]
        if runtime and (obstacle := self._obstacle(runtime)) and not self.is_at(rung):
            raise Skip(f"can't do the job: {obstacle}")
        if not runtime or self.is_written_for(runtime):
            return self.shell_offer(rung)
        form = _INLINE_FORMS[runtime]
        command = self.for_shell(rung["tool"], f"{form} '...'", self.analysis.commands[-1].cwd)
        how = f"Write it in {_title(RUNTIME_LANGUAGES[runtime])}, as `{command}`."
        return self.shell_offer(rung, how, form)

    def _obstacle(self, runtime: Runtime) -> str:
        """Why this code can't be a one-liner for that runtime."""
        work = self.work
        if self.is_long:
            return f"the code runs past {MAX_INLINE_LINES} lines"
        if self.is_written_for(runtime):
            return ""
        if imports := [*work.foreign_imports, *(name for name in work.imports if name in _PYTHON_ONLY)]:
            return f"{runtime} can't stand in for code that imports {imports[0]}"
        if not work.is_bare:
            return "the code is run with variables, arguments or a wrapper of its own"
        if any(mark in (work.code or "") for mark in _ABOUT_PYTHON):
            return "the code tries out Python itself"
        return "the call doesn't show its code" if work.code is None else ""

    def values(self, offer: Offer) -> Arguments:
        return self.shell_values("" if offer.command else shell_command(self.call, self.config))


def _title(language: str) -> str:
    return _TITLES.get(language, language.capitalize())
