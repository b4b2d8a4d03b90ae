"""A server on 127.0.0.1 that speaks the Messages, Bedrock and chat APIs, as a test scripts it."""

import base64
import json
import re
import struct
import threading
import zlib
from dataclasses import dataclass, field
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

INPUT_TOKENS, OUTPUT_TOKENS = 100, 10
_FINISH = {
    "end_turn": "stop",
    "max_tokens": "length",
    "refusal": "content_filter",
    "abort": "abort",
}


@dataclass
class Says:
    text: str
    stop: str = "end_turn"
    breaks: str | None = None
    """How the stream fails after the text: "cut", "ended" or "error"."""
    error: str = "Overloaded"
    read: int = INPUT_TOKENS
    fingerprint: str | None = None


@dataclass
class Fails:
    status: int
    message: str = "no"
    headers: dict = field(default_factory=dict)
    fields: dict = field(default_factory=dict)
    """More of the error object, such as its ``code``."""


EXPIRES, CANCELLED = object(), object()
"""The responses for a batch's entry that is never processed."""
CROWDED = Fails(500, "Context size has been exceeded.", fields={"type": "server_error"})
"""llama.cpp's, when the calls under way have filled the context that they share."""
FLAGGED = Fails(
    403,
    'm requires moderation on OpenAI. Your input was flagged for "violence".',
    fields={"code": 403, "metadata": {"reasons": ["violence"], "flagged_input": "Simplify"}},
)
"""OpenRouter's."""


class Server(ThreadingHTTPServer):
    """It gives the responses in ``script``, and then whatever ``respond`` makes of a body."""

    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script, self.bodies, self.headers, self.paths = [], [], [], []
        self.respond = lambda body: Says("<answer>true</answer>")
        self.batches, self.create_faults, self.batches_end = {}, [], True
        self.cancelled = set()
        """The batches that were cancelled too late to stop any entry."""
        self.lock = threading.Lock()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    @property
    def prompts(self):
        return [body["messages"][0]["content"] for body in self.bodies]

    def handle_error(self, request, client_address):
        """A killed client is no fault of the server's."""


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        if self.path.endswith("/batches"):
            self._create_batch(body["requests"])
        else:
            self._stream(self._response(body))

    def do_GET(self):
        batches, (name, *results) = self.server.batches, self.path.split("/")[4:] or [None]
        if name is None:
            self._json(200, {"data": [*map(self._batch, reversed(batches))], "has_more": False})
        elif name not in batches:
            self._json(404, _error("no such batch"))
        elif results:
            lines = (json.dumps(each) + "\n" for each in reversed(batches[name]))
            self._send(200, {"content-type": "application/x-jsonl"}, "".join(lines).encode())
        else:
            self._json(200, self._batch(name))

    def _create_batch(self, requests):
        """A fault from 500 up strikes after the batch was made, as a gateway's timeout does."""
        server = self.server
        fault = server.create_faults.pop(0) if server.create_faults else None
        name = f"msgbatch_{len(server.batches)}"
        if not fault or fault.status >= 500:
            assert len({each["custom_id"] for each in requests}) == len(requests)
            assert all(re.fullmatch(r"[\w-]{1,64}", each["custom_id"]) for each in requests)
            server.batches[name] = [
                {"custom_id": each["custom_id"], "result": _result(self._response(each["params"]))}
                for each in requests
            ]
        self._json(*((fault.status, _error(fault.message)) if fault else (200, self._batch(name))))

    def _batch(self, name):
        has_ended, now = self.server.batches_end, datetime.now(UTC).isoformat()
        counts = dict.fromkeys(("succeeded", "errored", "canceled", "expired"), 0)
        has_cancelled = any(e["result"]["type"] == "canceled" for e in self.server.batches[name])
        return {
            "id": name,
            "cancel_initiated_at": now if has_cancelled or name in self.server.cancelled else None,
            "type": "message_batch",
            "created_at": now,
            "expires_at": now,
            "processing_status": "ended" if has_ended else "in_progress",
            "request_counts": counts | {"processing": len(self.server.batches[name])},
            "results_url": f"{self.server.url}/v1/messages/batches/{name}/results"
            if has_ended
            else None,
        }

    def _json(self, status, value, headers=()):
        headers = {"content-type": "application/json", **dict(headers)}
        self._send(status, headers, json.dumps(value).encode())

    def _response(self, body):
        server = self.server
        with server.lock:
            server.bodies.append(body)
            server.headers.append(self.headers)
            server.paths.append(self.path)
            response = _refusal(self.path, self.headers, body)
            response = response or (server.script.pop(0) if server.script else None)
        return response or server.respond(body)

    def _stream(self, response):
        if isinstance(response, Fails):
            error = _error(response.message, **response.fields)
            self._json(response.status, error, response.headers)
            return
        if "completions" in self.path:
            chunks = _chunks(response) if "chat" in self.path else map(_plain, _chunks(response))
            frames = (f"data: {json.dumps(each)}\n\n".encode() for each in chunks)
        elif "invoke" in self.path:
            frames = map(_bedrock_frame, _events(response))
        else:
            frames = (
                f"event: {e['type']}\ndata: {json.dumps(e)}\n\n".encode() for e in _events(response)
            )
        missing = 99 if response.breaks == "cut" else 0
        self._send(200, {"content-type": "text/event-stream"}, b"".join(frames), missing)

    def _send(self, status, headers, content, missing=0):
        self.send_response(status)
        for name, value in (headers | {"content-length": str(len(content) + missing)}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


def _refusal(path, headers, body):
    """What the real services refuse, by their documentation."""
    if "completions" in path:
        if re.match(r"o\d|gpt-[5-9]", body["model"]) and "max_tokens" in body:
            return Fails(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens'.")
        return None
    version = body.get("anthropic_version") or headers["anthropic-version"]
    if "2023" not in version and "temperature" in body:
        return Fails(400, "temperature: Extra inputs are not permitted")
    if "2023" not in version and re.search(r"/model/.*-v\d", path):
        return Fails(400, "Invalid API version")
    model = body.get("model", path)
    if body.get("thinking") == {"type": "between_tools"} and "sonnet-5-5" not in model:
        return Fails(400, '"thinking.type.between_tools" is not supported for this model.')
    if any(each["role"] == "system" for each in body["messages"]):
        return Fails(400, "Use the top-level system parameter")
    return None


def _error(message, **fields):
    return {"type": "error", "error": {"type": "api_error", "message": message, **fields}}


def _result(response):
    if response in (EXPIRES, CANCELLED):
        return {"type": "expired" if response is EXPIRES else "canceled"}
    if isinstance(response, Fails):
        kind = "invalid_request_error" if response.status == 400 else "overloaded_error"
        return {"type": "errored", "error": _error(response.message, type=kind)}
    content = [{"type": "thinking", "thinking": "no"}, {"type": "text", "text": response.text}]
    usage = {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS}
    message = {"type": "message", "content": content, "stop_reason": response.stop, "usage": usage}
    return {"type": "succeeded", "message": message}


def _events(says):
    usage = {"input_tokens": INPUT_TOKENS - 30, "cache_read_input_tokens": 30, "output_tokens": 1}
    message = {"id": "m", "type": "message", "role": "assistant", "content": [], "usage": usage}
    yield {"type": "message_start", "message": message}
    blocks = {"thinking": ["<answer>not this</answer>"], "text": [says.text[:3], says.text[3:]]}
    for index, (kind, pieces) in enumerate(blocks.items()):
        yield {
            "type": "content_block_start",
            "index": index,
            "content_block": {"type": kind, kind: ""},
        }
        for piece in pieces:
            delta = {"type": f"{kind}_delta", kind: piece}
            yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    if says.breaks == "error":
        yield _error(says.error)
    elif not says.breaks:
        usage = {"output_tokens": OUTPUT_TOKENS}
        yield {"type": "message_delta", "delta": {"stop_reason": says.stop}, "usage": usage}
        yield {"type": "message_stop"}


def _chunks(says):
    for piece in (says.text[:3], says.text[3:]):
        yield {"choices": [{"index": 0, "delta": {"content": piece}}]}
    if says.breaks == "error":
        yield _error(says.error)
    elif not says.breaks:
        yield {"choices": [{"index": 0, "delta": {}, "finish_reason": _FINISH[says.stop]}]}
        usage = {"prompt_tokens": says.read, "completion_tokens": OUTPUT_TOKENS}
        yield {"choices": [], "usage": usage, "system_fingerprint": says.fingerprint}


def _plain(chunk):
    for choice in chunk.get("choices", ()):
        choice["text"] = choice.pop("delta").get("content", "")
    return chunk


def _bedrock_frame(event):
    """One message of AWS's event stream encoding."""
    payload = json.dumps({"bytes": base64.b64encode(json.dumps(event).encode()).decode()}).encode()
    fields = {b":event-type": b"chunk", b":message-type": b"event"}
    headers = b"".join(
        bytes([len(name)]) + name + struct.pack(">BH", 7, len(value)) + value
        for name, value in fields.items()
    )
    prelude = struct.pack(">II", 16 + len(headers) + len(payload), len(headers))
    frame = prelude + struct.pack(">I", zlib.crc32(prelude)) + headers + payload
    return frame + struct.pack(">I", zlib.crc32(frame))
