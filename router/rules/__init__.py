"""Works out the exact call that does what a matched command does, or says why there is none.

- `translator` is the one engine. It maps each flag and operand by a table, and refuses what is on no list.
- `replacements` uses it to write another command, `tool_inputs` to fill a tool's input, and `cloud_commands`
  (with `repository`) to turn a `gh` or `curl` command into the values that an MCP tool needs.
- `syntaxes` reads what flags alone can't express. For grep and find it hands over to `searches`, which
  checks with the remaining modules that the replacement would give the same results.

The policy calls this package, and nothing here does I/O except through the facts that it is given.
"""
