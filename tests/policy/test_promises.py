"""Promises 1 and 2 under random configs, tool lists, failures, clocks and agents."""

import itertools
from collections import Counter

import pytest
from hypothesis import HealthCheck, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule, run_state_machine_as_test

from tests.support.agent import EDIT_BLOCK, MORPH, START_PROCESS, WRITE_FILE, Agent, delta_record

MOST_REDIRECTS = 7  # docs/redirects.md
READ, UPDATE = "mcp__n8n__n8n_get_workflow", "mcp__n8n__n8n_update_full_workflow"
MCP_TOOLS = [MORPH, EDIT_BLOCK, WRITE_FILE, START_PROCESS, READ, UPDATE]
# What can do each job, worked out by hand and not from the catalogue.
JOBS = {
    "sed -i s/3/5/ {0}.py": {MORPH, EDIT_BLOCK, "Edit", START_PROCESS, "Bash"},
    "echo text > {0}.py": {MORPH, WRITE_FILE, "Write", START_PROCESS, "Bash"},
    "echo $RANDOM > {0}.py": {START_PROCESS, "Bash"},
    "echo text > {0}.env": {WRITE_FILE, "Write", START_PROCESS, "Bash"},
    "node -e 'go({0})'": {START_PROCESS, "Bash"},
    "ls | node -e 'go({0})'": set(),
    "curl -X PUT https://a.n8n.cloud/api/v1/workflows/{0} -d x": {READ, UPDATE, MORPH, START_PROCESS},
}
ERRORS = {
    "mistake": "ENOENT",
    "transport": "Connection closed",
    "rate": "Rate limited",
    "auth": "Unauthorized",
}
RUNGS = st.lists(
    st.tuples(st.sampled_from([MORPH, EDIT_BLOCK, "Edit", START_PROCESS, "Bash"]), st.integers(1, 5)),
    min_size=1,
    max_size=6,
)
FATES = st.lists(st.sampled_from(["works", "works", "absent", *ERRORS]), min_size=1, max_size=6)
MOVES = {
    "obeys": ["named"],
    "ignores": ["own"],
    "alternates": ["named", "own"],
    "wavers": ["own", "named", "named"],
}
names = itertools.count()


def server_of(tool):
    return tool.split("__")[1] if "__" in tool else None


def machine_in(box, named):
    class Session(RuleBasedStateMachine):
        @initialize(
            rungs=st.none() | RUNGS,
            mode=st.sampled_from(["enforce", "enforce", "strict"]),
            lacking=st.lists(
                st.sets(st.sampled_from([*MCP_TOOLS, "Edit", "Write"]), max_size=5) | st.just(set(MCP_TOOLS)),
                min_size=2,
                max_size=2,
            ),
        )
        def start(self, rungs, mode, lacking):
            preferences = [{"tool": tool, "priority": priority} for tool, priority in rungs or ()]
            box.configure(
                mode=mode,
                routes=[{"operation": "local-object-modify", "preferences": preferences}] if rungs else [],
            )
            for path in (box.root / "state").glob("projects/*/health.json"):
                path.unlink()
            self.mode, self.now, self.agents, session = mode, 1.8e9, [], f"s{next(names)}"
            self.down_until, self.failures = {}, {}
            for name, lacks in zip((None, "sub"), lacking, strict=True):
                loaded = sorted({"Bash", "ToolSearch", "Edit", "Write"} - lacks)
                deferred = sorted(set(MCP_TOOLS) - lacks)
                agent = Agent(box, session=session, agent=name, loaded=loaded, extra=deferred)
                agent.has = {*loaded, *deferred}
                self.agents.append(agent)

        @rule(seconds=st.sampled_from([1, 29, 31, 301, 4000]))
        def time_passes(self, seconds):
            self.now += seconds

        @rule(who=st.integers(0, 1), tool=st.sampled_from(MCP_TOOLS))
        def a_tool_goes(self, who, tool):
            self.agents[who].append(delta_record(removed=[tool]))
            self.agents[who].has.discard(tool)

        @rule(
            who=st.integers(0, 1),
            job=st.sampled_from(list(JOBS)),
            manner=st.sampled_from(sorted(MOVES)),
            fates=FATES,
            by_edit=st.booleans(),
        )
        def a_job(self, who, job, manner, fates, by_edit):
            agent, name = self.agents[who], str(next(names))
            agent.now, command = self.now, job.format(name)
            own = "Edit" if by_edit and job.startswith("sed") and "Edit" in agent.has else "Bash"
            fates, moves = itertools.cycle(fates), itertools.cycle(MOVES[manner])
            redirects, tool = 0, own
            while redirects <= MOST_REDIRECTS:
                fate = "works" if tool == own else next(fates)
                answer = self.attempt(agent, tool, command, name, fate)
                if answer.named:
                    assert tool == own, "the named tool was redirected in turn"
                    self.check_named(agent, answer.named, job)
                    redirects += 1
                    named[answer.named] += 1
                    tool = answer.named if next(moves) == "named" or self.mode == "strict" else own
                    continue
                self.note_fate(agent, tool, fate)
                if (
                    fate == "works" and tool not in (READ, *([MORPH] if "curl" in job else []))
                ) or tool == own:
                    break
                tool = own
                if " for this job; " in answer.context:
                    fallback = answer.context.partition(" for this job; ")[0].split()[-1]
                    self.check_named(agent, fallback, job, also={own})
                    tool = fallback if next(moves) == "named" else own
            assert redirects <= (1 if manner == "ignores" and self.mode == "enforce" else MOST_REDIRECTS)

        def attempt(self, agent, tool, command, name, fate):
            """Answer itself asserts that no reply holds allow or updatedInput."""
            path = box.path(command.split()[-1]) if "curl" not in command else str(box.temp / "copy.json")
            inputs = (
                {"command": command}
                if tool in ("Bash", START_PROCESS)
                else {"id": name}
                if tool in (READ, UPDATE)
                else {"path": path, "file_path": path}
            )
            if fate == "works":
                return agent.use(tool, inputs)
            if fate == "absent":
                return agent.use(tool, inputs, unrun=f"<tool_use_error>Error: No such tool available: {tool}")
            if server_of(tool) or tool == "Bash":
                return agent.use(tool, inputs, error=ERRORS[fate])
            return agent.use(tool, inputs, unrun="<tool_use_error>String to replace not found in file.")

        def check_named(self, agent, tool, job, also=frozenset()):
            assert tool in agent.has, "not present"
            assert tool in JOBS[job] | also, "not capable"
            assert self.down_until.get(server_of(tool), 0) <= self.now, "not healthy"

        def note_fate(self, agent, tool, fate):
            server = server_of(tool)
            if fate == "absent":
                agent.has.discard(tool)
            elif server and fate == "works":
                self.down_until[server] = self.failures[server] = 0
            elif server and fate != "mistake":
                self.failures[server] = self.failures.get(server, 0) + 1
                if fate != "transport" or self.failures[server] > 1:
                    self.down_until[server] = float("inf") if fate == "auth" else self.now + 30

    return Session


@pytest.mark.slow
def test_the_promises_hold(box):
    quick = settings(
        max_examples=160,
        stateful_step_count=12,
        deadline=None,
        database=None,
        suppress_health_check=list(HealthCheck),
    )
    named = Counter()
    run_state_machine_as_test(seed(1)(machine_in(box, named)), settings=quick)
    assert set(named) >= {*MCP_TOOLS, "Edit", "Write"} and named.total() > 100, named
