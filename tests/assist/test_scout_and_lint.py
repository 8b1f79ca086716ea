import pytest

from router.assist.tool_lint import lint_tools
from tests.support.sandbox import stand_in

GOOD = "Read one note. Use when you know its id. Not for searching: use search_notes instead."


def tool(name, description=GOOD, **inputs):
    properties = {
        key: {"type": "string", "description": "What it is", **spec} for key, spec in inputs.items()
    }
    return {
        "name": name,
        "description": description,
        "inputSchema": {"type": "object", "properties": properties},
    }


def test_a_scan_marks_what_is_new_changed_and_removed_and_proposes_valid_config(box, cli):
    def scan(*tools):
        box.servers({"files": stand_in(box.write(box.root / "tools.json", list(tools)))})
        return cli("scan-tools", "--json").json()

    save, read = tool("save_text", path={}, content={}), tool("read_text", path={})
    first = scan(save, read, tool("ping"))
    assert [(t["change"], t["capabilities"]) for t in first["servers"][0]["tools"]] == [
        ("new", ["create-file"]),
        ("new", ["read-file"]),
        ("new", []),
    ]
    (server,) = scan(save, tool("read_text", path={}, lines={}), tool("run_shell", command={}))["servers"]
    assert ([t["change"] for t in server["tools"]], server["removed"]) == (
        ["unchanged", "changed", "new"],
        ["ping"],
    )
    assert not (box.project / "tool-router").exists()
    box.configure(**first["proposedConfig"])
    assert cli("validate-config").code == 0
    assert "mcp__files__save_text" in cli("select-tool", "create-file", "--healthy", "files").out


@pytest.mark.parametrize(
    ("tools", "rules"),
    [
        ([tool("read_note", id={})], []),
        ([tool("notes_readNote")], []),
        ([tool("note_read")], ["verb-noun-name"]),
        ([tool("write_note", operationMode={"enum": ["merge", "append"]})], ["mode-parameter"]),
        ([tool("read_note", mode={"enum": ["brief", "full"]})], []),
        ([tool("read_note", id={"description": ""})], ["undescribed-input"]),
        ([tool("read_note", "")], ["no-description"]),
        ([tool("read_note", GOOD + " word" * 100)], ["long-description"]),
        ([tool("read_note", "Reads things.")], ["when-to-use", "when-not-to-use"]),
        ([tool("read_note", "Reads a note. Do not use for lists.")], ["when-to-use"]),
        ([tool("read_note"), tool("get_notes", "Use when needed. Not for others.")], ["overlap"]),
    ],
)
def test_lint_rules(tools, rules):
    findings = lint_tools(tools, "notes")
    assert [finding["rule"] for finding in findings] == rules and all(finding["fix"] for finding in findings)


def test_lint_takes_a_file_one_server_or_all(box, cli):
    good = box.write("good.json", {"result": {"tools": [tool("read_note")]}})
    box.servers({"morph": stand_in("morph"), "notes": stand_in(box.write("notes.json", [tool("read_note")]))})
    assert (cli("lint-tools", good).code, cli("lint-tools", "notes").code, cli("lint-tools").code) == (
        0,
        0,
        1,
    )
    assert "morph/reflex_list" in cli("lint-tools", "morph").out
    assert 'did you mean "morph"?' in cli("lint-tools", "morp").err
    assert "not a list of tools" in cli("lint-tools", box.write("bad.json", [1])).err


def test_lint_leads_with_a_summary_and_lists_findings_on_request(box, cli):
    vague = [tool("read_note", "Reads one."), tool("list_tags", "Use when lost.")]
    box.servers({name: stand_in(box.write(f"{name}.json", vague[:n])) for name, n in (("a", 1), ("b", 2))})
    brief, whole, one = cli("lint-tools"), cli("lint-tools", "--all"), cli("lint-tools", "b")
    assert brief.out.startswith(
        'Tools checked: 3. Findings: 5.\nwhen-not-to-use: 3 (b 2, a 1)\n  fix: add "Not for'
    )
    assert brief.code == 1 and "read_note" not in brief.out
    assert whole.out.index("when-to-use: 2") < whole.out.index("a/read_note")
    assert one.out.index("when-to-use: 1") < one.out.index("b/read_note")
    report = cli("lint-tools", "--json").json()
    assert (report["tools"], len(report["findings"])) == (3, 5)
    assert [(each["rule"], each["servers"]) for each in report["summary"]] == [
        ("when-not-to-use", {"b": 2, "a": 1}),
        ("when-to-use", {"a": 1, "b": 1}),
    ]
