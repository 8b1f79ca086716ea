import pytest

from tests.classify.support import analysed, lines


@pytest.mark.parametrize(
    ("command", "language", "code"),
    [
        ("python3.12 -c 'x'", "python", "x"),
        ("cd a && .venv/bin/python -uBc x -m", "python", "x"),
        ("python -W ignore -c'x' 2>&1", "python", "x"),
        ("python - <<'E'\nx\nE", "python", "x\n"),
        ("python <<< x", "python", "x\n"),
        ("uv run --with rich python -c x", "python", "x"),
        ("uv run - <<'E'\nx\nE", "python", "x\n"),
        ("bash -c 'python -c x'", "python", "x"),
        ("node --input-type=module -e x", "javascript", "x"),
        ("node -p x", "javascript", "x"),
        ("node -pe x", "javascript", "x"),
        ("npx -y tsx --eval x", "javascript", "x"),
        ("pnpm tsx -e x", "javascript", "x"),
        ("deno eval x", "javascript", "x"),
        ("bun -e x", "javascript", "x"),
        ("bundle exec ruby -rjson -e x -e y", "ruby", "x\ny"),
        ("perl -MPOSIX -lne x f", "perl", "x"),
        ("php -r x", "php", "x"),
    ],
)
def test_inline_code_that_can_move(command, language, code):
    (work,) = analysed(command).adhoc
    assert (work.language, work.code, work.script, work.stays) == (language, code, "", "")


@pytest.mark.parametrize(
    ("command", "reason"),
    [
        ("cat f | python -c x", "pipe"),
        ("python -c x < f", "stdin"),
        ('python -c "print($N)"', "variables"),
        ("python -c x $N", "variables"),
        ("python <<E\nprint('$N')\nE", "variables"),
        ("python -c x && make", "longer"),
        ("python -c x > f", "longer"),
        ("cat f.py | python", "longer"),
        ("for i in 1 2; do node -e x; done", "longer"),
    ],
)
def test_inline_code_that_stays(command, reason):
    assert reason in analysed(command).adhoc[0].stays


@pytest.mark.parametrize(
    "command",
    lines("""
    python tool.py -c x
    python -m pytest -c setup.cfg
    cat f | python -mjson.tool
    cat f | python tool.py
    python
    python --version
    node server.js -p 80
    node --check /tmp/a.js
    node --test /tmp/a.test.js
    bun run build
    cd /tmp/app && bun test
    cd /tmp/app && bun run build
    perl -pi -e 1 f
    php -l /tmp/a.php
    awk 'BEGIN { print 1 }'
    bash -c 'echo 1'
    bash -n /tmp/a.sh
    curl -s example.com | sh
    ./scripts/run.sh
    /tmp/built-binary --help
    /tmp/venv/bin/python tool.py
    source /tmp/venv/bin/activate
    cat /tmp/a.py
    which python -c
    kubectl exec pod -- python -c x
    """),
)
def test_not_adhoc(command):
    assert not analysed(command).adhoc


@pytest.mark.parametrize(
    ("command", "script", "language", "code"),
    [
        ("python /tmp/a.py x", "/tmp/a.py", "python", None),
        ("python < /tmp/a.py", "/tmp/a.py", "python", None),
        ("uv run /tmp/a.py", "/tmp/a.py", "python", None),
        ("cd /tmp && node a.mjs", "/tmp/a.mjs", "javascript", None),
        ("deno run -A $TMPDIR/a.ts", "/tmp/a.ts", "javascript", None),
        ("bash -e /tmp/a.sh", "/tmp/a.sh", "shell", None),
        ("/tmp/a.rb", "/tmp/a.rb", "ruby", None),
        ("echo x > /tmp/a.py; python /tmp/a.py", "/tmp/a.py", "python", "x\n"),
        ("echo '#!/bin/env node' > /tmp/a; /tmp/a", "/tmp/a", "javascript", "#!/bin/env node\n"),
    ],
)
def test_temp_script(command, script, language, code):
    (work,) = analysed(command).adhoc
    assert (work.script, work.language, work.code) == (script, language, code)


def test_script_is_temp_when_the_call_starts_there():
    assert analysed("python a.py", cwd="/tmp/x").adhoc
    assert not analysed("python a.py", cwd="/tmp/x", project="/tmp/x").adhoc


@pytest.mark.parametrize(
    ("program", "code", "imports", "foreign"),
    [
        ("python", "import os.path, json as j\nfrom app.db import x", "os json app", "app"),
        ("python", "# import scrapling\nprint('import playwright')", "", ""),
        ("python", "def f():\n    __import__('yaml')", "yaml", "yaml"),
        ("python", "import numpy\nprint 1", "numpy", "numpy"),
        ("node", "const {a} = require('node:fs/promises'); require('path')", "fs path", ""),
        ("node", "import {t} from '@playwright/test/x'; await import('z')", "@playwright/test z", None),
        ("node", "import './lib.js'", "./lib.js", None),
        ("node", "// require('a')\n/* import 'b' */ x = \"require('c')\"; /'/; Array.from('d')", "", ""),
        ("ruby", "require 'json'\nrequire 'rails' # require 'x'", "json rails", "rails"),
        ("perl", "use strict; use Moose;", "strict Moose", "Moose"),
    ],
)
def test_imports(program, code, imports, foreign):
    (work,) = analysed(f"{program} <<'E'\n{code}\nE").adhoc
    assert work.imports == imports.split()
    assert work.foreign_imports == (imports if foreign is None else foreign).split()
