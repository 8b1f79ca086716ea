import pytest

from tests.classify.support import analysed, lines

AN_EDIT_TOOL_CAN = lines(r"""
    sed -i 's/a/b/' f
    sed -i '' -e 's/a/b/' -e 2d f
    sed -Ei 's/a+/b/' f
    sed 's/a/b/' f -i
    gsed --in-place --expression=1d f
    /usr/bin/sed -ne '1p' -i f
    cd . && timeout 5 sed -i 1d ./f && make
    perl -pi -e 's/a/b/' f
    perl -0777 -i -pe 's/a\nb/c/s' f
    sd old new f
    printf '%s\n' 1d w | ed -s f
    vim -es -c '%s/a/b/' -c wq f
    echo x > f
    echo x 1>f
    echo x >| f
    echo x &> f
    >f echo x
    true && echo x >> f
    { echo a; echo b; } > f
    echo x | tee f > /dev/null
    echo x | cat > f
    echo x | dd of=f
    cat <<< x > f
    bash -c 'echo x > f'
    bash -c 'echo x' > f
    mkdir -p d && echo x > f
    grep -n a f; git status; sed -n 1,5p f; sed -i 1d f || echo failed
    set -euo pipefail; LC_ALL=C sed -i 1d f
    echo x > /tmp/t && cp /tmp/t f
    echo x > /tmp/t && cat /tmp/t >> f
    t=$(mktemp); echo x > "$t"; mv "$t" f
    python -c "open('f', 'w').write('x')"
    python -c "from pathlib import Path; p = Path('f'); p.write_text(p.read_text().replace('a', 'b'))"
    python -c "s = open('f').read(); assert 'a' in s; open('f', mode='w').write(s.replace('a', 'b'))"
    node -e "require('fs').writeFileSync('f', 'x')"
""")

NOT_LOCAL = lines(r"""
    sed -n 1p f
    sed -e 's/-i//' f
    sed -i s/a/b/
    sed --help -i
    awk '$1 > 2' f
    grep -i x f
    make > build.log 2>&1
    make | tail -5 > build.log
    make | tee build.log
    (echo start; make) > build.log
    git diff | sed 1d > change.patch
    curl -s example.com | jq . > f
    echo x 2> f
    echo x >&2
    echo x > /dev/stderr
    echo x | tee /dev/tty
    echo x > >(cat)
    echo 'a > b'
    [[ a > b ]]
    (( a > b ))
    : > f
    cat /dev/null > f
    head -c 9 /dev/urandom > f
    echo x > /tmp/f
    echo x > $TMPDIR/f
    echo x > "${TMPDIR:-/tmp}/f"
    echo x > /tmp/f.$$
    echo x > ../tmp/f
    cd /tmp && echo x > f
    cd /tmp/run-$ID && echo x > f
    cd "$(mktemp -d)" && echo x > f
    d=$(mktemp -d -t probe); sed -i 1d $d/f
    for f in /tmp/a /tmp/b; do echo x > $f; done
    find /tmp/x -exec sed -i 1d {} +
    echo x > ~/.claude/plans/plan.md
    echo x >> ~/.claude/projects/p/memory/MEMORY.md
    make > /tmp/t && cp /tmp/t f
    cp a b; mv b c; touch d; chmod +x d; rm d
    prettier --write f
    git apply --check p.diff
    git apply --cached p.diff
    git stash apply
    patch --dry-run < p.diff
    cd /tmp/copy && git apply p.diff
    git -C /tmp/copy apply p.diff
    vim f
    printf ',p\n' | ed f
    ssh host 'echo x > f'
    docker exec box sed -i 1d f
    python -c "open('f').read()"
    python -c "print('open(\"f\", \"w\")')"
    python -c "open('/tmp/f', 'w')"
    python -c "import tempfile, os; open(os.path.join(tempfile.mkdtemp(), 'f'), 'w')"
    python -c "import tarfile, io; tarfile.open(fileobj=io.BytesIO(), mode='w')"
    python -c "import sys; open(sys.argv[1], 'w')" /tmp/f
    node -e "console.log('fs.writeFileSync(f)') // fs.writeFileSync('f')"
    node -e "fs.writeFileSync(path.join(os.tmpdir(), 'f'), 'x')"
    node -e "const d = '/tmp/x'; fs.writeFileSync(d + '/f', 'x')"
    ruby -e 'File.open("f") { |f| puts f.read }'
    perl -e 'open(F, "<", "f")'
""")


@pytest.mark.parametrize("command", AN_EDIT_TOOL_CAN)
def test_an_edit_tool_can(command):
    (work,) = analysed(command).local
    assert (work.paths, work.needs_shell) == (["/repo/f"], "")


@pytest.mark.parametrize("command", NOT_LOCAL)
def test_not_local(command):
    assert not analysed(command).local


@pytest.mark.parametrize(
    ("command", "reason"),
    [
        ("echo x | sudo tee /etc/f", "sudo"),
        ("sudo sh -c 'echo x > /etc/f'", "sudo"),
        ("sed -i 1d *.py", "open set"),
        ("sed -i 1d {a,b}.py", "open set"),
        ("ls | xargs sed -i 1d", "open set"),
        ("find . -exec perl -pi -e 1 {} +", "open set"),
        ("sed -i 1d a b c d e f", "many files"),
        ("for f in a b; do sed -i 1d $f; done", "loop"),
        ("for i in 1 2; do echo x; done > f", "loop"),
        ('echo x > "$OUT"', "path"),
        ("F=f; echo x > $F", "path"),
        ("cd $D && echo x > f", "path"),
        ("echo $! > f", "only the shell knows"),
        ("cat > f <<E\n$(date)\nE", "only the shell knows"),
        ('sed -i "s/a/$B/" f', "only the shell knows"),
        ("printf '%05d' 1 > f", "formats"),
        ("printf '\\xff\\0' > f", "formats"),
        ("sort a > f", "filter"),
        ("sort -o f f", "filter"),
        ("jq .a f > /tmp/t && mv /tmp/t f", "filter"),
        ("yq -i '.a = 1' f", "filter"),
        ("cat a | sort | tee f", "pipeline"),
        ("cat a b > f", "other files"),
        ("sed -i -f fix.sed f", "another file"),
        ("sed -i '3r part' f", "another file"),
        ("sed -i 's/\\r$//' f", "line endings"),
        ("awk -i inplace '{print $1}' f", "computes"),
        ("perl -pi -e 's/(\\d+)/$1+1/ge' f", "computes"),
        ("patch -p1 < p.diff", "patch"),
        ("git -C sub apply p.diff", "patch"),
        ("cp a f && sed -i 1d f", "first"),
        ("echo x > f; sed -i 1d f", "first"),
        ("curl -so f example.com; echo x >> f", "first"),
        ("make > f; sed -i 1d f", "first"),
        ("git clone url d && cd d && sed -i 1d f", "first"),
        ("python -c \"import json; json.dump({}, open('f', 'w'))\"", "computes"),
        ("python -c \"open('f', 'w').write(open('g').read())\"", "computes"),
        ("python -c \"open('f', 'wb').write(b'x')\"", "computes"),
        ("python -c \"for p in 'ab': open(p, 'a')\"", "computes"),
        ("python -c \"import pandas; pandas.DataFrame().to_csv('f.csv')\"", "computes"),
        ("python -c \"open('f', 'w').write('$X')\"", "only the shell knows"),
        ("node -e \"fs.writeFileSync('f', JSON.stringify(x))\"", "computes"),
        ("bun -e \"await Bun.write('f', make())\"", "computes"),
        ("ruby -e 'File.write \"f\", 1'", "computes"),
        ('perl -e \'open my $h, ">>", "f" or die\'', "computes"),
        ("php -r 'file_put_contents(\"f\", 1);'", "computes"),
        ("sed -i .bak s/a/b/ f", "backup"),
        ("sed -i --posix s/a/b/ f", "flag"),
        ("sed -i 's/a/b/w log' f", "its script does"),
        ("sed -i '1e date' f", "its script does"),
        ("sed -i s/a/aa/ f ./f", "twice"),
        ("perl -pi -e 's/a/@{[ `date` ]}/' f", "computes"),
        ("perl -pi -e 's/a/b/ if $. == 3' f", "its script does"),
        ("printf '%s\\n' 1d 'w g' w | ed -s f", "its script does"),
        ("grep -q x f || echo x >> f", "may not run"),
        ("grep -q x f && echo x >> f", "may not run"),
        ("! true && echo x > f", "may not run"),
        ("set -e; test -f g; echo x > f", "may not run"),
        ("case $1 in a) echo x > f;; esac", "may not run"),
        ("echo x > f &", "may not run"),
        ("cp f f.bak && sed -i 1d f", "earlier part"),
        ("make; sed -i 1d f", "earlier part"),
        ("exit; echo x > f", "earlier part"),
        ("POSIXLY_CORRECT=1 sed -i 1d f", "way that it is run"),
        ("./sed -i 1d f", "way that it is run"),
        ("echo x > g > f", "another redirect"),
        ("echo x > f 2> $LOG", "another redirect"),
        ("echo x > f < missing", "another redirect"),
        ("python -O -c \"open('f', 'w').write('x')\"", "flag"),
        ("python -c \"open('~/f', 'w').write('x')\"", "computes"),
        ("python -c \"open('f', 'x').write('x')\"", "computes"),
        ("python -c \"0 and open('f', 'w').write('x')\"", "computes"),
        ("node -e \"if (0) fs.writeFileSync('f', 'x')\"", "computes"),
        ("node -e \"fs.writeFileSync('f', 'eA==', 'base64')\"", "computes"),
        ("node -e \"fs.writeFileSync('f', 'x', {flag: 'a'})\"", "computes"),
        ("echo 'sed -i 1d f' > /tmp/s.sh; sh /tmp/s.sh", "script"),
    ],
)
def test_only_the_shell_can(command, reason):
    assert reason in analysed(command).local[-1].needs_shell


@pytest.mark.parametrize(
    ("command", "action", "content"),
    [
        ("echo a  'b  c' > f", "write", "a b  c\n"),
        ("echo -ne 'a\\tb' >> f", "append", "a\tb"),
        ("printf '%s=%s 5%%\\n' a 1 b > f", "write", "a=1 5%\nb= 5%\n"),
        ("cat > f <<'E'\n$a \\$\nE", "write", "$a \\$\n"),
        ('cat <<E > f\n\\$a "b" \\n\nE', "write", '$a "b" \\n\n'),
        ("tee -a f <<-E\n\ta\n\tE", "append", "a\n"),
        ("echo a > /tmp/t; echo b >> /tmp/t; mv /tmp/t f", "write", "a\nb\n"),
        ("echo $A > f", "write", None),
        ("sed -i 1d f", "change", None),
    ],
)
def test_content(command, action, content):
    (work,) = analysed(command).local
    assert (work.action, work.content) == (action, content)


@pytest.mark.parametrize(
    ("script", "after"),
    [
        ("sed -i 's/a/x/'", "x.b a/b\nf(x)\n"),
        ("sed -i 's|a/b|c\\&d|g'", "a.b c&d\nf(a)\n"),
        ("sed -i 's/a.b/x/g'", "x x\nf(a)\n"),
        ("sed -i 's/f(a)$//; 1d'", "\n"),
        ("sed -i '/^f/s/a/x/'", "a.b a/b\nf(x)\n"),
        ("perl -pi -e 's/f\\(a\\)/g/g'", "a.b a/b\ng\n"),
        ("sed -Ei 's/f(a)/g/'", None),
        ("sed -i 's/a/&&/; 1a x'", "aa.b a/b\nx\nf(aa)\n"),
        ("sed -i 's/a/b/I'", None),
        ("sed -i '' 's/a/b/'", None),
        ("perl -0pi -e 's/a/b/'", None),
    ],
)
def test_what_a_script_leaves(script, after):
    assert analysed(f"{script} f").local[0].change.apply("a.b a/b\nf(a)\n") == after


def test_bsd_sed_and_zsh_are_read_as_they_act():
    def edit(command):
        return analysed(command, shell="zsh", sed_dialect=lambda name: "bsd").local[0]

    assert edit("sed -i '' s/a/b/ f").change.apply("a") == "b"
    assert edit("sed -i s/a/b/ f").change.apply("a") is None
    assert "zsh" in edit("echo 'a\\nb' > f").needs_shell


def test_copy_into_a_folder_keeps_the_name():
    assert analysed("echo x > /tmp/a.md; cp /tmp/a.md docs/").local[0].paths == ["/repo/docs/a.md"]


def test_project_under_temp_is_not_scratch():
    assert analysed("echo x > f", cwd="/tmp/p", project="/tmp/p").local
    assert not analysed("echo x > ../f", cwd="/tmp/p", project="/tmp/p").local
