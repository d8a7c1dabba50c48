"""A scripted model on the loopback interface, which speaks each client's wire API."""

import json
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from threading import Thread

from tests.real_clients.wires import Call, Error, Say, wire_for


@dataclass
class Model:
    """`script` takes a `Request`, and gives the moves of that conversation in their order."""

    script: object = None
    requests: list = field(default_factory=list)

    def __enter__(self):
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.model, self._ids = self, count(1)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        Thread(target=self._server.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def plays(self, *moves):
        self.script = lambda _: moves

    def move(self, wire, request):
        if not request.tools:  # a title or a summary is wanted
            return Say("A title")
        self.requests.append(request)
        moves = self.script(request)
        move = moves[min(request.turn, len(moves) - 1)]
        if isinstance(move, Say | Error):
            return move
        call = wire.call(move)
        if call.name not in request.tools:
            return Say(f"I was not offered {call.name}.")
        return Call(call.name, call.arguments, call.namespace, f"call_{next(self._ids)}")


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if "countTokens" in self.path:
            return self._send(200, "application/json", '{"totalTokens": 100}')
        wire = wire_for(self.path)
        move = self.server.model.move(wire, wire.read(body)._replace(everything=str(body)))
        if isinstance(move, Error):
            error = {"error": {"code": move.status, "message": move.message}}
            return self._send(move.status, "application/json", json.dumps(error))
        if ":generateContent" in self.path:
            return self._send(200, "application/json", json.dumps(wire.events(move)[0]))
        events = "".join(f"data: {json.dumps(event)}\n\n" for event in wire.events(move))
        return self._send(200, "text/event-stream", events + wire.end)

    def _send(self, status, kind, text):
        with suppress(ConnectionError):
            self.send_response(status)
            self.send_header("Content-Type", kind)
            self.send_header("Content-Length", str(len(text.encode())))
            self.end_headers()
            self.wfile.write(text.encode())

    def log_message(self, *_):
        pass
