"""Which commands an instruction file recommends, and which it only shows as forbidden."""

import pytest

from router.importing.project import InstructionFile, Project
from router.importing.recommended import recommended_commands


def found_in(text, folder=""):
    return recommended_commands(Project([InstructionFile(path="AGENTS.md", text=text, folder=folder)]))


@pytest.mark.parametrize(
    ("text", "commands"),
    [
        ("```bash\nmake test\n```", ["make test"]),
        ("~~~\r\nmake test  # all of them\r\n~~~\r\n", ["make test"]),
        ("```sh\ndocker run \\\n  app\n```", ["docker run  app"]),
        ("```console\n$ make test\nok passed\n```", ["make test"]),
        ("```sh\npnpm add <package>\n```", ["pnpm add example"]),
        ("```python\nimport os\n```", []),
        ("```\ndist/\n├── .env\n.env\n```", []),
        ("1. Test:\n   ```sh\n   make test\n   ```", ["make test"]),
        ("Never use npm.\n\n```sh\npnpm test\n```", ["pnpm test"]),
        ("Never use npm. Run this instead:\n```sh\npnpm test\n```", ["pnpm test"]),
        ("Never run these:\n\n```sh\nnpm test\n```\nTo test:\n```sh\npnpm test\n```", ["pnpm test"]),
        ("**Bad**\n```sh\nnpm test\n```\n**Good**\n```sh\npnpm test\n```", ["pnpm test"]),
        ("```sh\n# Wrong\nnpm test\n\n# Right\npnpm test\n```", ["pnpm test"]),
        ("```sh\n# Never do this\nnpm test\n\n# Run the tests\npnpm test\n```", ["pnpm test"]),
        ("```sh\n# Never:\n# one test\nnpm test\nnpm t\n```", []),
        ("```sh\nnpm test  # ❌\n❌ yarn test\npnpm test  # ✅\n```", ["pnpm test"]),
        ("```sh\npnpm test  # not npm\npnpm build  # no cache\n```", ["pnpm test", "pnpm build"]),
        ("```sh\n# Test (do NOT use npm)\npnpm test\n```", ["pnpm test"]),
        ("## Don't\n### Git\n```sh\ngit stash\n```\n## Test\n```sh\nmake\n```", ["make"]),
        ("以下のコマンドは禁止:\n```sh\ngit stash\n```", []),
        ("Before a commit, run `make lint`.", ["make lint"]),
        ("Run the tests with `make test`, not pytest.", ["make test"]),
        ("Use `pnpm test` instead of `npm test`.", ["pnpm test"]),
        ("Never run `npm test`; run `pnpm test`.", ["pnpm test"]),
        ("Don't use `npm test`, use `pnpm test`.", ["pnpm test"]),
        ("Do not, whatever happens,\nrun `git stash`.", []),
        ("Never:\n- run `git stash`\n- use `npm test`\n\nThen run `make`.", ["make"]),
        ("- Never:\n  - run `git stash`\n- Run `make`.", ["make"]),
        ("If the build is not working, run `make one`.", ["make one"]),
        ("Don't forget to run `make docs`.", ["make docs"]),
        ("Never run `git push` without running `make lint`.", ["make lint"]),
        ("Never edit the schema by hand, run `make schema` instead.", ["make schema"]),
        ("Never push, run `make deploy`, or tag.", []),
        ("If it is red, never run `make deploy`.", []),
        ("Always stage with `git add -A`.", ["git add -A"]),
        ("Ask the user to run `make deploy`.", []),
        ("If you run `git stash`, work gets lost.", []),
        ("## Commands\n- `make test`: the tests\n- Lint: `make lint`", ["make test", "make lint"]),
        ("## Commands\n- `make deploy` is forbidden", []),
        ("## Commands\n| Task | Command |\n|---|---|\n| Test | `make test` |", ["make test"]),
        ("## Commands\n| Don't | Do |\n|---|---|\n| `npm test` | `pnpm test` |", []),
        ("The old `npm test` is gone.", []),
    ],
)
def test_only_what_the_agent_is_told_to_run_counts(text, commands):
    assert [each.command for each in found_in(text)] == commands


def test_a_command_runs_in_the_folder_of_its_file_or_of_an_earlier_cd():
    found = found_in("```sh\nmake\ncd web\nnpm test\ncd /etc\nls\n```", "apps")
    folders = {each.command: each.folder for each in found}
    assert (folders["make"], folders["npm test"], folders["ls"]) == ("apps", "apps/web", "apps")
