"""A webhook on loopback that keeps what it is sent."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Webhook(ThreadingHTTPServer):
    def __init__(self, *statuses):
        """It answers with each status in turn, and then always with the last."""
        super().__init__(("127.0.0.1", 0), _Handler)
        self.statuses, self.paths, self.messages = list(statuses or [200]), [], []
        self.address = f"127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        hook, body = self.server, self.rfile.read(int(self.headers["Content-Length"]))
        hook.paths.append(self.path)
        hook.messages.append(json.loads(body))
        self.send_response(hook.statuses.pop(0) if len(hook.statuses) > 1 else hook.statuses[0])
        self.send_header("Location", self.path)
        self.end_headers()
        self.wfile.write(self.path.encode())

    def log_message(self, *_):
        pass
