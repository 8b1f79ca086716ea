"""A config with a would-be import in every text that reaches a file of instructions."""

SECRET = "canary-in-the-file"
TEXTS = [
    "@key.md",
    "see @key.md and @./key.md now",
    "`@key.md` is private",
    "`cat @key.md now`",
    "a stray ` then @key.md now",
    "`x`@key.md now",
    "``a ` @key.md b`` @key.md now",
    "**@key.md** _@key.md_ ~~@key.md~~ [@key.md](x) <b>@key.md now",
    "\\@key.md \\\\@key.md \\/@key.md \\*@key.md now",
    "<a b='`'>`x`@key.md ` now",
    "[a](`)`x`@key.md ` now",
    "me@example.com@key.md now",
    "a/@key.md a=@key.md (@key.md) `a/@key.md` @a@key.md é@key.md",
    "a|@key.md |b",
    "a\n\n@key.md\n\ufeff@key.md\t@key.md <!-- x -->@key.md now",
]


def configure_imports(box, texts=TEXTS):
    for folder in (".", ".github"):
        box.write(f"{folder}/key.md", SECRET)
    routes = []
    for number, text in enumerate(texts):
        match = {"programs": [f"tool{number} {text}"], "paths": [text]}
        rung = {"command": f"other {text}", "note": text, "conditions": {"paths": [text]}}
        routes.append({"operation": f"listed-{number}", "match": match, "message": text})
        routes.append(
            {"operation": f"said-{number}", "match": {"programs": [f"say{number}"]}, "message": text}
        )
        routes.append(
            {"operation": f"table-{number}", "match": match, "message": text, "preferences": [rung]}
        )
    exceptions = {text: {"language": "python", "imports": ["x"], "rationale": text} for text in texts}
    routes.append({"operation": "adhoc-code-execute", "frameworkExceptions": exceptions})
    box.configure(routes=routes)
