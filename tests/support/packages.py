"""Small packages for the real package managers, which the tests run with no network."""

import base64
import hashlib
import io
import json
import tarfile
import zipfile
from contextlib import contextmanager

from tests.support.loopback import QuietHandler, serving
from tests.support.programs import link_programs, require
from tests.support.sandbox import ROOT

# A package's name -> its versions. Each has a binary of its name that prints its version and arguments.
NPM_PACKAGES = {"pad": ["1.0.0", "1.1.0", "2.0.0"], "hello": ["1.0.0", "2.0.0"], "extra": ["1.0.0"]}
_YARN_4 = ROOT / "tests/packs/node/node_modules/@yarnpkg/cli-dist/bin/yarn.js"


def _manifest(name, version):
    return {"name": name, "version": version, "bin": {name: "cli.js"}}


def _tarball(name, version):
    script = f"#!/usr/bin/env node\nconsole.log('{name} {version}', ...process.argv.slice(2))\n"
    files = {"package.json": json.dumps(_manifest(name, version)), "cli.js": script}
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w:gz") as archive:
        for path, text in files.items():
            entry = tarfile.TarInfo(f"package/{path}")
            entry.size, entry.mode = len(text), 0o755
            archive.addfile(entry, io.BytesIO(text.encode()))
    return data.getvalue()


_TARBALLS = {
    f"/{name}/-/{name}-{version}.tgz": _tarball(name, version)
    for name, versions in NPM_PACKAGES.items()
    for version in versions
}


class _Registry(QuietHandler):
    def do_GET(self):
        name = self.path.strip("/")
        body = self._listing(name) if name in NPM_PACKAGES else _TARBALLS.get(self.path)
        self.send_response(200 if body else 404)
        self.send_header("Content-Type", "application/json" if name in NPM_PACKAGES else "application/gzip")
        self.send_header("Content-Length", str(len(body or b"")))
        self.end_headers()
        self.wfile.write(body or b"")

    def _listing(self, name):
        versions = {}
        for version in NPM_PACKAGES[name]:
            path = f"/{name}/-/{name}-{version}.tgz"
            dist = {
                "tarball": f"http://{self.headers['Host']}{path}",
                "shasum": hashlib.sha1(_TARBALLS[path]).hexdigest(),
                "integrity": "sha512-" + base64.b64encode(hashlib.sha512(_TARBALLS[path]).digest()).decode(),
            }
            versions[version] = _manifest(name, version) | {"dist": dist}
        times = dict.fromkeys(versions, "2020-01-01T00:00:00.000Z")
        return json.dumps(
            {"name": name, "versions": versions, "dist-tags": {"latest": version}, "time": times}
        ).encode()


@contextmanager
def node_manager(box, manager):
    """Makes npm and `manager` work in the sandbox. It is one of npm, pnpm, yarn1, yarn4 and bun."""
    link_programs(box, "node", "npm", "npx", manager.rstrip("14"))
    with serving(_Registry) as server:
        _use_registry(box, manager, server.url)
        yield manager.rstrip("14")


def _use_registry(box, manager, url):
    box.write(box.home / ".npmrc", f"registry={url}\naudit=false\nfund=false\nupdate-notifier=false\n")
    box.write(box.home / ".yarnrc", f'registry "{url}"\ndisable-self-update-check true\n')
    box.env |= {"DO_NOT_TRACK": "1", "NO_COLOR": "1", "BUN_CONFIG_REGISTRY": url}
    if manager == "yarn4":
        require(_YARN_4.exists(), "Yarn 4")
        (box.bin / "yarn").unlink()
        (box.bin / "yarn").symlink_to(_YARN_4)
        settings = [
            f'npmRegistryServer: "{url}"',
            "unsafeHttpWhitelist: [127.0.0.1]",
            "enableTelemetry: false",
        ]
        box.write(".yarnrc.yml", "\n".join([*settings, "nodeLinker: node-modules", ""]))
        box.write("yarn.lock", "")


def write_wheel(box, name, version, needs=(), python="", script=""):
    """Its module has a `VERSION`, and its `script` prints its arguments."""
    about = f"{name}-{version}.dist-info"
    metadata = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}"]
    metadata += [f"Requires-Dist: {each}" for each in needs] + [f"Requires-Python: {python}"] * bool(python)
    path = box.root / "wheels" / f"{name}-{version}-py3-none-any.whl"
    path.parent.mkdir(exist_ok=True)
    with zipfile.ZipFile(path, "w") as wheel:
        wheel.writestr(
            f"{name}.py", f"import sys\nVERSION = '{version}'\ndef main(): print('ran', *sys.argv[1:])"
        )
        wheel.writestr(f"{about}/METADATA", "\n".join([*metadata, ""]))
        wheel.writestr(f"{about}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr(
            f"{about}/entry_points.txt", f"[console_scripts]\n{script} = {name}:main\n" * bool(script)
        )
        wheel.writestr(f"{about}/RECORD", "")
    return path


def set_up_uv(box, python=">=3.11"):
    """A synced project that pins `pad` 2, and a folder of wheels for it to install from."""
    link_programs(box, "uv", "python3")
    for version in "123":
        write_wheel(box, "pad", version)
        write_wheel(box, "base", version)
        write_wheel(box, "top", version, needs=["base"])
    write_wheel(box, "recent", "1", python=">=3.11")
    write_wheel(box, "runner", "1", script="pytest")
    box.env |= {"UV_OFFLINE": "1", "UV_FIND_LINKS": str(box.root / "wheels"), "UV_PYTHON_DOWNLOADS": "never"}
    box.write(
        "pyproject.toml",
        f'[project]\nname = "shop"\nversion = "1"\nrequires-python = "{python}"\ndependencies = ["pad==2"]\n'
        '[dependency-groups]\ndev = ["runner"]\n',
    )
    box.write("app.py", "import pad\nprint(pad.VERSION)\n")
    box.run("uv", "sync", "--python", str(box.bin / "python3"), check=True)


@contextmanager
def set_up_poetry(box):
    """A locked project that needs `runner`, and an index on loopback for it to install from."""
    link_programs(box, "poetry", "python3")
    (box.bin / "python").symlink_to(box.bin / "python3")
    for version in "123":
        write_wheel(box, "pad", version)
        write_wheel(box, "top", version)
    wheels = write_wheel(box, "runner", "1", script="pytest").parent

    class Index(QuietHandler):
        def do_GET(self):
            name = self.path.strip("/").rpartition("/")[2]
            links = [f'<a href="/{each.name}">{each.name}</a>' for each in wheels.glob(f"{name}-*")]
            body = (wheels / name).read_bytes() if name.endswith(".whl") else "".join(links).encode()
            self.send_response(200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    box.env |= {"POETRY_VIRTUALENVS_IN_PROJECT": "true", "POETRY_KEYRING_ENABLED": "false"}
    with serving(Index) as server:
        box.write(
            "pyproject.toml",
            '[project]\nname = "shop"\nrequires-python = ">=3.11"\ndependencies = ["runner"]\n'
            "[tool.poetry]\npackage-mode = false\n"
            f'[[tool.poetry.source]]\nname = "local"\nurl = "{server.url}/simple/"\n',
        )
        box.run("poetry", "lock", check=True)
        yield
