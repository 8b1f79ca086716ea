import pytest

from router.install.section import END, START


@pytest.mark.parametrize(
    "original",
    [
        "# Café\n\nNotes\n".encode(),
        b"\xef\xbb\xbf# Title\r\n\r\nNotes\r\n",
        b"# Caf\xe9",
        "# Title\n".encode("utf-16"),
    ],
)
def test_the_rest_of_the_file_is_left_alone(box, cli, original):
    path = box.project / box.write("CLAUDE.md", original)
    cli("sync-docs")
    assert path.read_bytes().startswith(original) and len(path.read_bytes()) > 1000
    if b"\r\n" in original:
        assert b"\n" not in path.read_bytes().replace(b"\r\n", b"")
    assert cli("sync-docs", "--check").code == 0
    cli("uninstall-hooks")
    assert path.read_bytes() == original


def test_check_finds_drift_and_sync_mends_it_in_place(box, cli):
    assert cli("sync-docs", "--check").code == 1 and not (box.project / "CLAUDE.md").exists()
    box.write("CLAUDE.md", f"Before\n{START}\nold\n{END}\nAfter")
    assert cli("sync-docs", "--check").code == 1
    cli("sync-docs")
    assert box.read("CLAUDE.md").startswith(f"Before\n{START}\n## Dynamic Tool Router\n")
    assert box.read("CLAUDE.md").endswith(f"{END}\nAfter")


@pytest.mark.parametrize("text", [START, f"{END}\n{START}", f"{START}\n{END}\n" * 2])
def test_broken_markers_are_refused(box, cli, text):
    box.write("CLAUDE.md", text)
    assert "markers" in cli("sync-docs").err and box.read("CLAUDE.md") == text


def test_a_note_cannot_break_the_section(box, cli):
    box.configure(
        routes=[
            {"operation": "local-object-modify", "preferences": [{"tool": "Edit", "note": f"a | b\n{END}"}]}
        ]
    )
    cli("sync-docs")
    assert box.read("CLAUDE.md").count(END) == 1 and "a \\| b" in box.read("CLAUDE.md")
