"""A server on loopback that speaks both providers' protocols, and replies from scripts."""

import json
import secrets
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.server import eventually

KEY = "key-of-the-test-provider"
INPUT_PRICE, OUTPUT_PRICE = 3_000_000, 15_000_000
INPUT_TOKENS, OUTPUT_TOKENS = 1000, 100
COST = 4500


@dataclass
class Says:
    text: str = ""
    calls: list = field(default_factory=list)
    is_cut_short: bool = False
    has_usage: bool = True


@dataclass
class Fails:
    """With no status, it hangs up."""

    status: int | None
    message: str = "No"


@dataclass
class Hangs:
    released: threading.Event = field(default_factory=threading.Event)


def calls(tool, /, **arguments):
    return Says(calls=[(tool, arguments)])


class Script:
    """Each turn is a reply, or a function of the request. `first` come once each, before them."""

    def __init__(self, turns, first):
        self.task = f"Do task {secrets.token_hex(6)}."
        self.turns, self.first, self.requests = turns, list(first), []

    def answer(self, request):
        self.requests.append(request)
        if self.first:
            return self.first.pop(0)
        taken = sum(message["role"] == "assistant" for message in request["messages"])
        turn = self.turns[min(taken, len(self.turns) - 1)]
        return turn(request) if callable(turn) else turn

    def await_requests(self, count):
        eventually(lambda: len(self.requests) >= count)

    @property
    def sent(self):
        return json.dumps(self.requests)


def data_in(request):
    """What the opening message holds as untrusted."""
    content = next(each for each in request["messages"] if each["role"] == "user")["content"]
    text = content if isinstance(content, str) else content[0]["text"]
    return json.loads(text.partition("<untrusted_data>")[2].partition("</untrusted_data>")[0])


def last_result(request):
    content = request["messages"][-1]["content"]
    return content if isinstance(content, str) else content[-1]["content"]


def tools_in(request):
    return [tool.get("function", tool)["name"] for tool in request.get("tools", ())]


def _as_anthropic(says):
    uses = [
        {"type": "tool_use", "id": f"toolu_{secrets.token_hex(4)}", "name": name, "input": given}
        for name, given in says.calls
    ]
    thinking = {"type": "thinking", "thinking": "Hm.", "signature": "signed"}
    return {
        "id": "msg_1",
        "type": "message",
        "role": "assistant",
        "model": "test-model",
        "content": [thinking, {"type": "text", "text": says.text}, *uses],
        "stop_reason": "max_tokens" if says.is_cut_short else "tool_use" if uses else "end_turn",
        "usage": {
            "input_tokens": INPUT_TOKENS - 200,
            "cache_read_input_tokens": 200,
            "output_tokens": OUTPUT_TOKENS,
        },
    }


def _as_openai(says):
    uses = [
        {
            "id": f"call_{secrets.token_hex(4)}",
            "type": "function",
            "function": {
                "name": name,
                "arguments": given if isinstance(given, str) else json.dumps(given),
            },
        }
        for name, given in says.calls
    ]
    message = {"role": "assistant", "content": says.text or None, "tool_calls": uses or None}
    ending = "length" if says.is_cut_short else "tool_calls" if uses else "stop"
    usage = {"prompt_tokens": INPUT_TOKENS, "completion_tokens": OUTPUT_TOKENS}
    return {
        "id": "chatcmpl-1",
        "object": "chat.completion",
        "choices": [{"index": 0, "message": message, "finish_reason": ending}],
        "usage": usage if says.has_usage else None,
    }


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        spell = {"/v1/messages": _as_anthropic, "/v1/chat/completions": _as_openai}[self.path]
        script = next((each for each in self.server.scripts if each.task in body), None)
        reply = script.answer(json.loads(body)) if script else Says("No script has this task.")
        if KEY not in self.headers.get("x-api-key", self.headers.get("Authorization", "")):
            reply = Fails(401)
        if isinstance(reply, Hangs):
            reply.released.wait(60)
        elif isinstance(reply, Fails) and reply.status:
            self._send(reply.status, {"error": {"type": "error", "message": reply.message}})
        elif not isinstance(reply, Fails):
            self._send(200, spell(reply) if isinstance(reply, Says) else reply)

    def _send(self, status, content):
        encoded = json.dumps(content).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(encoded)))
        self.end_headers()
        self.wfile.write(encoded)

    def log_message(self, *_):
        pass


class Provider(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.scripts = []
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def script(self, *turns, first=()):
        self.scripts.append(Script(turns, first))
        return self.scripts[-1]

    def settings(self, protocol):
        path = "/v1" if protocol == "openai" else ""
        return {
            "model_provider": protocol,
            "model": "test-model",
            "model_url": f"http://127.0.0.1:{self.server_port}{path}",
            "model_key": KEY,
            "model_input_price": INPUT_PRICE,
            "model_output_price": OUTPUT_PRICE,
            "model_max_output_tokens": 1000,
            "hosted_runs": 16,
        }
