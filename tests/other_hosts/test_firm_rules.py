"""Firm and asking rules on the real Codex, Gemini and Copilot, none of which can prompt for us."""


def test_no_repeat_lifts_them(box, host):
    box.configure(
        routes=[
            {"operation": "touch", "mode": "never", "match": {"programs": ["touch"]}},
            {"operation": "mkdir", "mode": "ask", "match": {"programs": ["mkdir"]}},
        ]
    )
    run = host.run(*map(host.shell, ["touch made"] * 3 + ["mkdir made"] * 3))
    assert all("firm" in result for result in run.results[:3])
    assert all("Ask the user" in result for result in run.results[3:])
    assert not (box.project / "made").exists()
