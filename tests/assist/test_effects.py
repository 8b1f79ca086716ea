import pytest

from router.assist.definitions import side_effects_of


def tool(name, *inputs, description="", **hints):
    schema = {"properties": {each: {} for each in inputs}}
    return {"name": name, "description": description, "inputSchema": schema, "annotations": hints}


@pytest.mark.parametrize(
    "name",
    """git_status git_log git_diff_staged directory_tree browser_snapshot get_commit listCommits issue_read
    n8n_list_workflows query-docs search_and_list_notes""".split(),
)
def test_a_name_that_only_reads(name):
    assert side_effects_of({"name": name}) == "none"


@pytest.mark.parametrize(
    "name",
    """get_or_create_x browser_click git_checkout search_and_replace find_replace mark_all_read check_out_book
    git_fetch log_event bump_status create_snapshot query sql_query fetch_and_frobnicate ping _""".split(),
)
def test_a_name_that_changes_state_or_is_unclear(name):
    assert side_effects_of({"name": name}) != "none"


@pytest.mark.parametrize(
    ("entry", "effects"),
    [
        (tool("start_search", readOnlyHint=True), "none"),
        (tool("get_ticket", readOnlyHint=False), "remote"),
        (tool("text_to_speech", readOnlyHint=True), "remote"),
        (tool("create_composition_plan", readOnlyHint=True), "remote"),
        (tool("jingle", "output_directory", readOnlyHint=True, openWorldHint=True), "remote"),
        (tool("query", "sql", description="Run a read-only query"), "none"),
        (tool("query", "sql", description="Run a query, unless the database is read-only"), "remote"),
        (tool("view_notes", "action"), "remote"),
        (tool("save", "path"), "local"),
        (tool("save", "path", "bucket"), "remote"),
        (tool("kill_process", openWorldHint=False), "local"),
        ({"name": "get_note", "annotations": 3, "inputSchema": None}, "none"),
    ],
)
def test_annotations_count_unless_the_tool_belies_them(entry, effects):
    assert side_effects_of(entry) == effects
