import pytest

from router.front.classify.bash import analyse
from router.front.shell.reader import MAX_CHARACTERS, MAX_COMMANDS
from tests.classify.support import analysed, place


def argvs(text):
    return [[command.program, *command.args] for command in analysed(text).commands if command.program]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a 1; b && c || d & e", "a 1, b, c, d, e"),
        ("a | b | c\nd e", "a, b, c, d e"),
        ("a x | b y | c z # note\n\nd e\nf", "a x, b y, c z, d e, f"),
        ("a | b | c do\nd | e | f in\ng", "a, b, c do, d, e, f in, g"),
        ("a | b; case x in\n y) c;;\nesac", "a, b, c"),
        ("a |\n b |& c &&\n d", "a, b, c, d"),
        ("a | b | while c; do\n d\ndone\ne", "a, b, c, d, e"),
        ("if a; then b; elif c; then d; else e; fi", "a, b, c, d, e"),
        ("for i in 1 $(a); do b; done; until c; do d; done", "a, b, c, d"),
        ("for i\ndo a; done", "a"),
        ("for ((i = 0; i < 3; i++)); do a; done", "a"),
        ("case $x in\n p|q) a\n ;;\n *) b;;\nesac", "a, b"),
        ("x=$(case $y in p) a;; q) b;; esac); c", "a, b, c"),
        ("f() { a; }; function g { b; }; (c; d)", "a, b, c, d"),
        ("! a; time b; time (c); time { d; }; time for i in 1; do e; done", "a, b, c, d, e"),
        ("[[ $x > 1 && (-f y || z =~ ^(a|b)$) ]] && c", "[[ $x > 1 && (-f y || z =~ ^(a|b)$) ]], c"),
        ("[ a = b ] || c", "[ a = b ], c"),
        ("a > f x 2>&1 y", "a x y"),
        ("> f a x", "a x"),
        ("a - <<E\nbody\nE", "a -"),
        ("a <<E 2>&1 | b\nbody\nE\nc", "a, b, c"),
        ("a <<E; b\nbody\nE", "a, b"),
        ("a <<E && b <<F\none\nE\ntwo\nF\nc", "a, b, c"),
        ("a <<E\n$(b) `c` \\$(d)\nE", "b, c, a"),
        ("a <<'E'\n$(b) it's\nE", "a"),
        ("a <<E\nnever closed", "a"),
        ("x=$(a <<'E'\n) it's\nE\n); b", "a, b"),
        ("a `b` `c`", "b, c, a `b` `c`"),
        ("a <(b) ${x:-$(c)} $((1 << 2))", "b, c, a <(b) ${x:-$(c)} $((1 << 2))"),
        ("x=(1 $(a)); b", "a, b"),
        ("a # b; c\nd e#f $#", "a, d e#f $#"),
        ("a b\\\nc \\\n d", "a bc d"),
        ("a 3<>f {} !x", "a {} !x"),
        ("export A=1; unset B", "export A=1, unset B"),
        ("a é 'ü' 😀; b", "a é ü 😀, b"),
        ("A=1 sudo -u me env B=2 timeout -k 1 5 nice -n 3 /usr/bin/a x", "a x"),
        ("pnpm --filter web exec a x; uv -q run --with y b; npx -y c@2", "a x, b, c"),
        ("command -v a", "command -v a"),
        ("xargs -n1 a x", "a x {}"),
        ("find . -exec a {} + -ok b \\;", "find . -exec a {} + -ok b ;, a {}, b"),
        ("bash -lc 'a; b'", "bash -lc a; b, a, b"),
        ("eval 'a x' y", "eval a x y, a x y"),
        ("echo 'a x' | sh", "echo a x, sh, a x"),
        ("C='a -x'; $C y", "a -x y"),
        ("", ""),
    ],
)
def test_finds_simple_commands(text, expected):
    assert ", ".join(" ".join(argv) for argv in argvs(text)) == expected


@pytest.mark.parametrize(
    ("source", "value"),
    [
        ("'a b'\"c d\"e\\ f", "a bc de f"),
        ('"a \\" \\$ \\n"', 'a " $ \\n'),
        ("$'a\\tb\\'\\x41\\101'", "a\tb'AA"),
        ("''", ""),
        ("~/x", "/home/me/x"),
        ("'~'/x", "~/x"),
        ('"$UNSET/${OTHER}"', "$UNSET/${OTHER}"),
        ('"$V/${V}x"', "1/1x"),
        ('"costs 5$"', "costs 5$"),
        ('"$(pwd)/x"', "/repo/x"),
        ("\"$(cat <<'E'\ntext\nE\n)\"", "text"),
        ("$API_TOKEN", "$API_TOKEN"),
    ],
)
def test_expands_words(source, value):
    assert argvs(f"V=1; API_TOKEN=hush; a {source}")[-1] == ["a", value]


@pytest.mark.parametrize(
    ("text", "cwd"),
    [
        ("cd src && a", "/repo/src"),
        ("cd /x; cd ../y; a", "/y"),
        ("cd; a", "/home/me"),
        ("cd /x; cd -; a", "/repo"),
        ("pushd /x; popd; a", "/repo"),
        ("(cd /x); a", "/repo"),
        ("{ cd /x; }; a", "/x"),
        ("cd /x | b; a", "/repo"),
        ("cd /x & a", "/repo"),
        ("b | c && cd /x && a", "/x"),
        ("f() { cd /x; }; a", "/repo"),
        ("cd $WHERE; a", ""),
        ("cd $WHERE; cd /x; a", "/x"),
        ("env -C /x a", "/x"),
        ("bash -c 'cd /x; a'", "/x"),
    ],
)
def test_follows_cd(text, cwd):
    assert analysed(text).commands[-1].cwd == cwd


def test_redirect_belongs_to_the_last_command_of_a_list():
    first, second = analysed("a && X=1 sudo b <in >out").commands
    assert (first.text, first.files) == ("a", [])
    assert (second.text, second.files) == ("X=1 sudo b <in >out", ["/repo/in", "/repo/out"])


@pytest.mark.parametrize("text", ["a 'x y' 2>&1", "a 2>/dev/null", "b; a '*'", "a repos/{owner}"])
def test_plain(text):
    assert analysed(text).commands[-1].plain


@pytest.mark.parametrize(
    "text", ["a $X", "a *", "b | a", "sudo a", "X=1 a", "a > f", "a <<< x", "while b; do a; done", "x=$(a)"]
)
def test_not_plain(text):
    assert not next(command for command in analysed(text).commands if command.program == "a").plain


@pytest.mark.parametrize(
    ("text", "compound"),
    [
        ("a", False),
        ("cd x && a", False),
        ("bash -c a", False),
        ("a; b", True),
        ("a | b", True),
        ("a $(b)", True),
    ],
)
def test_compound(text, compound):
    assert analysed(text).compound is compound


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("echo 'hush", "not valid bash"),
        ("if hush; then", "not valid bash"),
        ("hush )", "not valid bash"),
        ("hush " + "x" * MAX_CHARACTERS, "longer than"),
        ("hush;" * (MAX_COMMANDS + 1), "commands"),
        ("hush " * 15_000, "words"),
        ("$(" * 100 + "hush" + ")" * 100, "nested"),
        ("{ " * 100 + "hush" + "; }" * 100, "nested"),
        ("a=hush;" + "a=$a$a;" * 60, "too much text"),
        ("echo 'sh /tmp/hush; sh /tmp/hush' > /tmp/hush; sh /tmp/hush", "commands"),
    ],
    ids=lambda value: value[:20],
)
def test_past_a_limit_says_why_and_quotes_nothing(text, reason):
    analysis = analyse(text, place())
    assert reason in analysis.unparsed
    assert "hush" not in analysis.unparsed
    assert not analysis.classes


def test_long_list_is_not_deep():
    assert len(analysed(" && ".join(["a > f"] * 900)).commands) == 900
