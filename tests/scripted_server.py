"""A server on 127.0.0.1 that speaks the Messages, Bedrock and chat APIs, as a test scripts it."""

import base64
import json
import struct
import threading
import zlib
from dataclasses import dataclass, field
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


@dataclass
class Fails:
    status: int
    message: str = "no"
    headers: dict = field(default_factory=dict)


class Server(ThreadingHTTPServer):
    """It gives the responses in ``script``, and then whatever ``respond`` makes of a body."""

    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script, self.bodies, self.headers, self.paths = [], [], [], []
        self.respond = lambda body: Says("<answer>true</answer>")
        self.lock = threading.Lock()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    @property
    def prompts(self):
        return [body["messages"][0]["content"] for body in self.bodies]

    def handle_error(self, request, client_address):
        """A killed client is no fault of the server's."""


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        with server.lock:
            server.bodies.append(body)
            server.headers.append(self.headers)
            server.paths.append(self.path)
            response = server.script.pop(0) if server.script else None
        response = response or server.respond(body)
        if isinstance(response, Fails):
            content = json.dumps(_error(response.message)).encode()
            self._send(
                response.status, {"content-type": "application/json", **response.headers}, content
            )
            return
        if "chat" in self.path:
            frames = (f"data: {json.dumps(each)}\n\n".encode() for each in _chunks(response))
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


def _error(message):
    return {"type": "error", "error": {"type": "api_error", "message": message}}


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
        yield _error("Overloaded")
    elif not says.breaks:
        usage = {"output_tokens": OUTPUT_TOKENS}
        yield {"type": "message_delta", "delta": {"stop_reason": says.stop}, "usage": usage}
        yield {"type": "message_stop"}


def _chunks(says):
    for piece in (says.text[:3], says.text[3:]):
        yield {"choices": [{"index": 0, "delta": {"content": piece}}]}
    if says.breaks == "error":
        yield _error("Overloaded")
    elif not says.breaks:
        yield {"choices": [{"index": 0, "delta": {}, "finish_reason": _FINISH[says.stop]}]}
        usage = {"prompt_tokens": INPUT_TOKENS, "completion_tokens": OUTPUT_TOKENS}
        yield {"choices": [], "usage": usage}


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
