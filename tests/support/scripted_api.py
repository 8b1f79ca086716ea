"""A scripted Messages API on loopback.

A script is a list of turns. A turn is one call(), a list of them (parallel calls), or a function of the
request body that returns either. Scripts are keyed by the prompt that starts them.
"""

import json
import threading
import time
import uuid
from http.server import ThreadingHTTPServer

from tests.support.loopback import QuietHandler


def call(tool, /, **tool_input):
    return {"type": "tool_use", "name": tool, "input": tool_input}


def blocks(message):
    content = message["content"]
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def sse(model, content):
    """Encode one assistant message as a server-sent event stream."""
    usage = {"input_tokens": 1, "output_tokens": 1}
    events = [
        (
            "message_start",
            {
                "message": {
                    "id": "msg_" + uuid.uuid4().hex,
                    "type": "message",
                    "role": "assistant",
                    "model": model,
                    "content": [],
                    "stop_reason": None,
                    "usage": usage,
                }
            },
        )
    ]
    for index, block in enumerate(content):
        if block["type"] == "tool_use":
            start = {**block, "id": "toolu_" + uuid.uuid4().hex[:20], "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        else:
            start, delta = {**block, "text": ""}, {"type": "text_delta", "text": block["text"]}
        events += [
            ("content_block_start", {"index": index, "content_block": start}),
            ("content_block_delta", {"index": index, "delta": delta}),
            ("content_block_stop", {"index": index}),
        ]
    stop = "tool_use" if content[-1]["type"] == "tool_use" else "end_turn"
    events += [("message_delta", {"delta": {"stop_reason": stop}, "usage": usage}), ("message_stop", {})]
    return "".join(f"event: {k}\ndata: {json.dumps({'type': k, **v})}\n\n" for k, v in events)


class Handler(QuietHandler):
    def do_POST(self):
        arrived = time.perf_counter()
        raw = self.rfile.read(int(self.headers.get("content-length", 0)))
        kind, text = "application/json", '{"input_tokens": 1}'
        if self.path.split("?")[0] == "/v1/messages":
            body = json.loads(raw)
            kind, text = "text/event-stream", sse(body["model"], self.server.next_turn(body, arrived))
        self.send_response(200)
        self.send_header("content-type", kind)
        self.send_header("content-length", str(len(text.encode())))
        self.end_headers()
        if self.command != "HEAD":
            for event in text.splitlines(keepends=True) if self.server.pause else [text]:
                self.wfile.write(event.encode())
                if event.startswith("event: content_block_start"):
                    time.sleep(self.server.pause)

    do_GET = do_HEAD = do_POST


class Api(ThreadingHTTPServer):
    """Plays each script once, in order; any other request is answered 'done'."""

    def __init__(self, scripts, pause=0):
        super().__init__(("127.0.0.1", 0), Handler)
        self.scripts = {key: iter(turns) for key, turns in scripts.items()}
        self.requests, self.pause = [], pause
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def next_turn(self, body, arrived):
        texts = [b.get("text", "").strip() for m in body["messages"] for b in blocks(m)]
        key = next((k for k in self.scripts if k in texts and body.get("tools")), None)
        self.requests.append({"script": key, "at": arrived, "body": body})
        turn = next(self.scripts[key], None) if key else None
        if callable(turn):
            turn = turn(body)
        return [turn] if isinstance(turn, dict) else turn or [{"type": "text", "text": "done"}]
