"""An OpenAI-compatible server on loopback that answers from a script."""

import base64
import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import cv2
import numpy as np

SILENCE = object()
"""In a script: never answer."""


def failure(status, message="", headers=None, **fields):
    return status, json.dumps({"error": {"message": message, **fields}}), {"retry-after-ms": "1", **(headers or {})}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        step = server.script[min(len(server.bodies), len(server.script) - 1)]
        server.bodies.append(body)
        server.headers.append({name.lower(): value for name, value in self.headers.items()})
        if step is SILENCE:
            server.over.wait()
            return
        if self.path != "/v1/chat/completions":
            step = failure(404)
        if not isinstance(step, tuple):
            message = step if isinstance(step, dict) else {"role": "assistant", "content": step}
            step = 200, json.dumps({"choices": [{"message": message}]}), {}
        status, text, headers = step
        with suppress(ConnectionError):
            self.send_response(status)
            for name, value in {"content-type": "application/json", **headers}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


@contextmanager
def serving(*script):
    """Each step is a reply's text, a whole message, or (status, body, headers). The last one repeats."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.script, server.bodies, server.headers, server.over = script, [], [], threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield server
        finally:
            server.over.set()
            server.shutdown()


def pictures_in(body):
    """As red, green and blue."""
    urls = [part["image_url"]["url"] for part in body["messages"][-1]["content"] if part["type"] == "image_url"]
    data = [base64.b64decode(url.removeprefix("data:image/png;base64,")) for url in urls]
    return [cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_COLOR_RGB) for png in data]


def task_in(body):
    return body["messages"][-1]["content"][-1]["text"]
