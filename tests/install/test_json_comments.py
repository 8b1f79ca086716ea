"""Editing JSON keeps every comment, wherever it stands."""

import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from router.config.textfile import blanked
from router.install.json_edit import rewrite

SETTINGS = ".gemini/settings.json"
THEIRS = """{
  "hooks": {
    "BeforeTool": [{"hooks": [{"command": "a // b"}]}],
    "AfterTool": [
      {"hooks": [{"command": "c"}]}
    ]
  },
  "ui": {}
}
"""
TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|[][{}:,]|[\w.-]+')
VALUES = st.recursive(
    st.sampled_from([2, 3, None, "a", "/* b", "]"]),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.sampled_from("abcd"), inner),
    max_leaves=10,
)


def commented(text, forms):
    """With a numbered comment after each token, in each of the forms by turns."""
    numbers = iter(range(10_000))

    def with_comment(token):
        number = next(numbers)
        return token[0] + forms[number % len(forms)].replace("N", f"note{number}")

    return TOKEN.sub(with_comment, text)


def notes(text):
    return sorted(re.findall(r"note\d+", text))


@pytest.mark.parametrize("form", [' /* N, "] */', " // N, }\n"])
def test_settings_with_a_comment_in_every_place_are_edited_and_restored(box, cli, form):
    text = commented(THEIRS, [form])
    box.write(SETTINGS, text)
    assert cli("install-hooks", "--host", "gemini").code == 0
    assert notes(box.read(SETTINGS)) == notes(text)
    assert len(json.loads(blanked(box.read(SETTINGS)))["hooks"]["BeforeTool"]) == 2
    assert cli("uninstall-hooks", "--host", "gemini").code == 0
    assert box.read(SETTINGS) == text


def test_comments_in_our_own_entries_outlive_them(box, cli):
    cli("install-hooks", "--host", "gemini")
    text = commented(box.read(SETTINGS).replace("5000", "1"), [" // N\n", " /* N */"])
    box.write(SETTINGS, text)
    assert cli("install-hooks", "--host", "gemini").code == 0
    assert box.read(SETTINGS) == text.replace(" 1 /", " 5000 /")
    assert cli("uninstall-hooks", "--host", "gemini").code == 0
    assert notes(box.read(SETTINGS)) == notes(text) and json.loads(blanked(box.read(SETTINGS))) == {}


@settings(deadline=None, max_examples=400)
@given(
    old=st.lists(VALUES, max_size=4),
    new=st.lists(VALUES, max_size=4),
    indent=st.sampled_from([None, 2]),
    forms=st.lists(st.sampled_from(["", "", "/*N*/", " //N \r\n", "\n/* N\n// */ "]), min_size=1),
    has_last_commas=st.booleans(),
    is_compact=st.booleans(),
)
@pytest.mark.slow
def test_any_edit_gives_the_value_and_keeps_the_comments(
    old, new, indent, forms, has_last_commas, is_compact
):
    text = json.dumps(old, indent=indent)
    if has_last_commas:
        text = re.sub(r"(\d|null)(?=\s*[]}])", r"\1,", text)
    text = commented(text, forms)
    edited = rewrite(text, new, "\n", is_compact)
    assert json.loads(blanked(edited)) == new
    assert notes(edited) == notes(text)
