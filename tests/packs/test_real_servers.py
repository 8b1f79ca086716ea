"""The arguments that a one-line route carries are taken by the real server, and give the command's result."""

import anyio
import pytest
from mcp import ClientSession, StdioServerParameters, stdio_client

from tests.support.agent import Agent
from tests.support.programs import link_programs

pytestmark = pytest.mark.slow


def run_suggestions(box, server, program, arguments, answers):
    async def run():
        parameters = StdioServerParameters(command=str(box.bin / program), args=arguments, env=box.env)
        with open(box.root / "stderr", "w") as errors:
            async with stdio_client(parameters, errors) as streams, ClientSession(*streams) as session:
                await session.initialize()
                for answer in answers:
                    result = await session.call_tool(
                        answer.named.removeprefix(f"mcp__{server}__"), answer.arguments
                    )
                    assert not result.is_error, result
                    texts.append(result.content[0].text)

    texts = []
    anyio.run(run)
    return texts


def route_to(box, server, *programs):
    box.configure(
        routes=[
            {
                "operation": "mine",
                "match": {"programs": programs},
                "preferences": [{"tool": f"mcp__{server}__*"}],
            }
        ]
    )
    return Agent(box, server)


def test_the_filesystem_server(box):
    link_programs(box, "mcp-server-filesystem", "node")
    box.write("notes.txt", "one\ntwo\nthree\n")
    agent = route_to(box, "filesystem", "cat", "head", "ls")
    answers = [agent.bash(command) for command in ("cat notes.txt", "head -n 2 notes.txt", "ls")]
    whole, part, names = run_suggestions(
        box, "filesystem", "mcp-server-filesystem", [str(box.project)], answers
    )
    assert (whole, part, "notes.txt" in names) == ("one\ntwo\nthree\n", "one\ntwo", True)


@pytest.mark.parametrize(
    "command",
    [
        "sed -i 's/3/$\\&5 /' app.py",
        "sed -i 's/e/E/g' app.py",
        "sed -i 's/ = 3//' app.py",
        "echo 'a ' > new.txt",
    ],
)
def test_the_filesystem_server_writes_the_bytes_that_the_command_would(box, command):
    link_programs(box, "mcp-server-filesystem", "node")
    box.configure(
        routes=[{"operation": "local-object-modify", "preferences": [{"tool": "mcp__filesystem__edit_file"}]}]
    )
    answer, path = Agent(box, "filesystem").bash(command), box.project / command.split()[-1]
    box.run("bash", "-c", command)
    expected = path.read_bytes()
    path.unlink()
    box.write("app.py", "retries = 3\n")
    run_suggestions(box, "filesystem", "mcp-server-filesystem", [str(box.project)], [answer])
    assert path.read_bytes() == expected


def test_the_git_server(box):
    link_programs(box, "mcp-server-git")
    commit = "git -c user.name=a -c user.email=a@example.com commit -qm"
    box.run(
        "bash",
        "-c",
        f"git init -qb main && git add app.py && {commit} first && echo 5 >app.py && {commit} second -a",
        check=True,
    )
    box.write("app.py", "changed\n")
    box.write("src/new.py", "new\n")
    route_to(box, "git", "git")
    commands = (
        "git status",
        "git diff",
        "git log -1",
        "git show HEAD",
        "git branch",
        "cd src && git add new.py",
        "git diff --staged",
    )
    status, diff, log, shown, branches, _, staged = run_suggestions(
        box, "git", "mcp-server-git", [], [Agent(box, "git", session=each).bash(each) for each in commands]
    )
    assert (
        "app.py" in status
        and "+changed" in diff
        and "+5" in shown
        and "* main" in branches
        and "+new" in staged
    )
    assert "second" in log and "first" not in log
