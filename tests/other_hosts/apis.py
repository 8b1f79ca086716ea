"""Scripted model APIs. A turn is a (tool, input), a list of them, or a function of the results so far."""

import json
import uuid

from tests.support.loopback import QuietHandler
from tests.support.scripted_api import blocks, sse


class Model(QuietHandler):
    """Subclasses turn a request into its results and text, and calls into a reply."""

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers.get("content-length", 0))) or "{}")
        calls = []
        if self.is_turn(body):
            self.server.results, self.server.seen = self.results_in(body), json.dumps(body)
            turn = next(self.server.turns, [])
            turn = turn(self.server.results) if callable(turn) else turn
            calls = turn if isinstance(turn, list) else [turn]
        kind, text = self.reply(body, calls)
        self.send_response(200)
        self.send_header("content-type", kind)
        self.send_header("content-length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())


def _text(content):
    return content if isinstance(content, str) else "\n".join(part.get("text", "") for part in content)


class Responses(Model):
    def is_turn(self, body):
        return "input" in body

    def results_in(self, body):
        return [
            _text(item["output"]) for item in body["input"] if item.get("type", "").endswith("_call_output")
        ]

    def item(self, body, name, given):
        head = {"call_id": f"call_{uuid.uuid4().hex[:20]}", "name": name}
        given = given["input"] if name == "apply_patch" else given
        if body["model"] != "gpt-5.5":  # the others reach their tools from JavaScript
            source = given if name == "exec" else f"text(await tools.{name}({json.dumps(given)}))"
            return {
                "type": "custom_tool_call",
                **head,
                "name": "exec",
                "namespace": "functions",
                "input": source,
            }
        if name.startswith("mcp__"):
            head["namespace"], _, head["name"] = name.rpartition("__")
        if isinstance(given, str):
            return {"type": "custom_tool_call", **head, "input": given}
        return {"type": "function_call", **head, "arguments": json.dumps(given)}

    def reply(self, body, calls):
        done = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "done"}]}
        response = {"id": f"resp_{uuid.uuid4().hex}"}
        usage = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}
        items = [self.item(body, *call) for call in calls] or [done]
        events = [
            ("response.created", {"response": response}),
            *(("response.output_item.done", {"item": item}) for item in items),
            ("response.completed", {"response": response | {"usage": usage}}),
        ]
        return "text/event-stream", "".join(
            f"event: {k}\ndata: {json.dumps({'type': k, **v})}\n\n" for k, v in events
        )


class GenerateContent(Model):
    def is_turn(self, body):
        return any(tool.get("functionDeclarations") for tool in body.get("tools") or [])

    def results_in(self, body):
        parts = (part for message in body["contents"] for part in message["parts"])
        answers = (part["functionResponse"]["response"] for part in parts if "functionResponse" in part)
        return [answer.get("error") or answer.get("output", "") for answer in answers]

    def reply(self, body, calls):
        parts = [{"functionCall": {"name": name, "args": given}} for name, given in calls]
        content = {"role": "model", "parts": parts or [{"text": "done" if self.is_turn(body) else "{}"}]}
        usage = {"promptTokenCount": 1, "candidatesTokenCount": 1, "totalTokenCount": 2}
        text = json.dumps(
            {"candidates": [{"content": content, "finishReason": "STOP"}], "usageMetadata": usage}
        )
        return (
            ("text/event-stream", f"data: {text}\n\n")
            if "alt=sse" in self.path
            else ("application/json", text)
        )


class Messages(Model):
    def is_turn(self, body):
        return bool(body.get("tools"))

    def results_in(self, body):
        parts = (block for message in body["messages"] for block in blocks(message))
        return [_text(block["content"]) for block in parts if block["type"] == "tool_result"]

    def reply(self, body, calls):
        content = [{"type": "tool_use", "name": name, "input": given} for name, given in calls]
        return "text/event-stream", sse(body.get("model"), content or [{"type": "text", "text": "done"}])
