import fnmatch
import json
import os

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from router.front import codec, system
from router.front.paths import matches, matches_glob
from router.model.credentials import may_hold_credential

quick = settings(derandomize=True, database=None, max_examples=200)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=8,
)


@quick
@given(VALUES)
def test_the_codec_agrees_with_json(value):
    assert codec.encode(value) == json.dumps(value, separators=(",", ":"))
    assert codec.decode(json.dumps(value, ensure_ascii=False).encode()) == value


def test_the_codec_works_without_the_c_core(monkeypatch):
    monkeypatch.delattr("_json.make_scanner")
    monkeypatch.delattr("_json.make_encoder")
    assert codec.decode(codec.encode({"a": ["é"]})) == {"a": ["é"]}


def test_digests_are_stable_since_they_name_stored_folders():
    assert codec.digest("/home/user/shop") == "125f84853ae6124d"


@quick
@given(st.text("ab*", max_size=6), st.text("ab", max_size=6))
def test_wildcards_agree_with_fnmatch(pattern, text):
    assert matches(pattern, text) == fnmatch.fnmatchcase(text, pattern)


@pytest.mark.parametrize(
    ("pattern", "path", "expected"),
    [
        ("*.py", "/p/a/b.py", True),
        ("src/*.py", "/p/src/a/b.py", False),
        ("src/**/*.py", "/p/src/b.py", True),
        ("src/", "/p/src/a/b.py", True),
        ("src/**", "/q/src/a", False),
        ("v?.[ch]", "/p/v1.c", True),
    ],
)
def test_globs(pattern, path, expected):
    assert matches_glob(pattern, path, "/p") == expected


def test_real_path_agrees_with_the_standard_library(tmp_path):
    (tmp_path / "a/b").mkdir(parents=True)
    (tmp_path / "relative").symlink_to("a/b")
    (tmp_path / "absolute").symlink_to(tmp_path / "relative")
    (tmp_path / "loop").symlink_to("loop")
    for name in ("absolute/new/file", "relative/../x", "loop/x"):
        assert system.real_path(f"{tmp_path}/{name}") == os.path.realpath(f"{tmp_path}/{name}")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("API_KEY=abc", True),
        ('{"password": "x"}', True),
        ("-H 'Authorization: x'", True),
        ("mysql --password hunter2", True),
        ("postgres://me:pw@db/x", True),
        ("print('ghp_" + "a" * 12 + "')", True),
        ("x = '" + "a1" * 16 + "'", True),
        ("sorted(rows, key=len)", False),
        ("author = 'Ann'", False),
        ("tokens.append(word)", False),
        ("https://example.com/@me", False),
    ],
)
def test_credentials_are_spotted(text, expected):
    assert may_hold_credential(text) == expected
