"""Facts as plain values, for asking the policy with no host, disk or store."""

from types import SimpleNamespace

from router.config.layers import read_layers
from router.front.analysis import Place
from router.front.calls import ToolCall, split_tool
from router.front.memory import AGENT, JOB, NO_OPTION, SESSION, empty_listing
from router.front.proposals import analyse_call
from router.front.store import conform
from router.model.facts import FileView, ToolHealth
from router.policy.decide import decide
from router.policy.routes import jobs_of

DEFAULT_CONFIG = read_layers([])
_QUESTIONS = """rule_against_call rule_against_tool rule_against_counterparts rule_against_reading has_rules
    rule_hiding_files protected_part would_add_prompt guard_missing edit_hook_missing
    rule_against_suggestion confinement_of approval_lost""".split()


class FakeFacts:
    """`protections` gives the answer to any of the host's questions; the rest have none."""

    config, sees_files = DEFAULT_CONFIG, True

    def __init__(self, *tools, mode="enforce", files=None, links=None, plan=False, **protections):
        files = {"/repo/app.py": "retries = 3\n"} | (files or {})
        tools = ["Bash", "Edit", "Write", *tools]
        self.mode = lambda route: mode
        self.environment = lambda name: ""
        self.listing = empty_listing
        self.firm_rule_against = lambda suggestion, proposed: ""
        self.server_urls = lambda system: []
        self.copies_folder = lambda: "/tmp/copies"
        self.place = Place(
            "/repo",
            "/repo",
            "/home/me",
            lambda path: False,
            ["/tmp"],
            self.config.programs,
            lambda work: False,
        )
        self.memory = SimpleNamespace(agent=conform({}, AGENT), session=conform({}, SESSION))
        self.roster = SimpleNamespace(
            health_of=lambda tool, job="", task="": ToolHealth(
                tool, "healthy" if tool in tools else "unhealthy", "so it is"
            ),
            folder_refusal=lambda tool, paths: "",
            tools_of=lambda server: [tool for tool in tools if split_tool(tool)[0] == server],
        )
        self.disk = SimpleNamespace(
            has_program=lambda name: True,
            nearest=lambda name, folder: "",
            exists=files.__contains__,
            is_folder=lambda path: path == "/repo",
            list_folder=lambda path: [name.rpartition("/")[2] for name in files] if path == "/repo" else [],
            view_file=lambda path: FileView(files.get(path)),
            read_text=files.get,
            real_path=lambda path: (links or {}).get(path, path),
        )
        answers = {name: lambda *_, name=name: protections.get(name, "") for name in _QUESTIONS}
        states = {name: protections.get(name, "") for name in ("sandboxed", "unreadable")}
        self.host = SimpleNamespace(
            in_plan_mode=plan,
            knows_folder=True,
            spell=str,
            suggest=lambda tool, arguments, proposed: (tool, arguments, ""),
            editor_limit=lambda before, after, path: "",
            protections=SimpleNamespace(**answers, **states),
            shell_setup=lambda: SimpleNamespace(
                is_scripted=False,
                narrows_file_tools=False,
                redefines=lambda program: False,
                changes_results_of=lambda program: False,
                has_own_searches=lambda listing: False,
            ),
            file_with_section=lambda title: "RULES.md",
            how_to_load=lambda tool: f"Load {tool}.",
            how_to_allow=lambda tool: f"allow {tool}",
        )

    def with_job(self, named="", target="file:/repo/app.py", **record):
        option = NO_OPTION | {"tool": named, "group": named and self.config.group_of(named)}
        self.memory.agent["jobs"][target] = conform(
            {"named": option, "route": "local-object-modify", **record}, JOB
        )
        return self

    def decide(self, command):
        call = ToolCall("Bash", {"command": command}).read(self.config, self.place.cwd)
        (job,) = jobs_of(call, analyse_call(call, self.config, self.place), [], self)
        return decide(job)
