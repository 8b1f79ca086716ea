"""What a pack suggests runs in the real package managers, offline, and has the effect that was asked for."""

import json
import zipfile

import pytest

from tests.support.agent import Agent
from tests.support.programs import link_programs


def follow(box, command, **variables):
    suggested = Agent(box).bash(command).arguments["command"]
    done = box.run("bash", "-c", suggested, env=box.env | variables)
    assert done.returncode == 0, (suggested, done.stdout, done.stderr)
    return done.stdout.decode()


def test_uv(box):
    link_programs(box, "uv", "python3")
    box.configure(packs=["uv"])
    box.write("pyproject.toml", '[project]\nname = "shop"\nversion = "1"\nrequires-python = ">=3.11"\n')
    with zipfile.ZipFile(box.root / "left_pad-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr("left_pad.py", "import sys\ndef main(): print('ran', *sys.argv[1:])")
        wheel.writestr("left_pad-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: left-pad\nVersion: 1\n")
        wheel.writestr(
            "left_pad-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
        )
        wheel.writestr("left_pad-1.dist-info/entry_points.txt", "[console_scripts]\npytest = left_pad:main\n")
        wheel.writestr("left_pad-1.dist-info/RECORD", "")
    offline = {"UV_OFFLINE": "1", "UV_FIND_LINKS": str(box.root), "UV_PYTHON_DOWNLOADS": "never"}
    follow(box, "pip3 -q install --no-cache-dir 'left-pad>=1'", **offline)
    assert "left-pad>=1" in box.read("pyproject.toml")
    assert follow(box, "pytest -k 'a b' -q", **offline) == "ran -k a b -q\n"
    assert follow(box, "python3 -c 'import left_pad; print(1)'", **offline) == "1\n"
    assert json.loads(follow(box, "pip list --format=json", **offline))[0]["name"] == "left-pad"
    follow(box, "pip uninstall -y left-pad", **offline)
    box.write("requirements.txt", "left-pad")
    follow(box, "python -m pip install -r requirements.txt", **offline)
    assert follow(box, "pip freeze", **offline) == "left-pad==1\n"


@pytest.mark.parametrize("manager", ["pnpm", "yarn", "bun"])
def test_a_node_package_manager(box, manager):
    link_programs(box, manager, "node")
    box.configure(packs=[manager])
    box.write(
        "package.json",
        {"name": "shop", "version": "1.0.0", "scripts": {"build": "hello build", "test": "hello test"}},
    )
    box.write("../hello/package.json", {"name": "hello", "version": "1.0.0", "bin": {"hello": "cli.js"}})
    (box.root / "hello/cli.js").write_text(
        "#!/usr/bin/env node\nconsole.log('ran', ...process.argv.slice(2))"
    )
    (box.root / "hello/cli.js").chmod(0o755)
    follow(box, "npm install --save-dev file:../hello")
    assert "hello" in json.loads(box.read("package.json"))["devDependencies"]
    assert "ran build --watch x\n" in follow(box, "npm run build -- --watch x")
    assert "ran test -u\n" in follow(box, "npm test -- -u")
    assert "ran --silent -p a\n" in follow(box, "npx hello --silent -p a")
    follow(box, "npm install --no-audit")
    follow(box, "npm ci")
    follow(box, "npm uninstall hello")
    assert "hello" not in json.loads(box.read("package.json")).get("devDependencies", {})
