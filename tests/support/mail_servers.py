"""What GreenMail lacks: a front that gives it TLS and other servers' habits, and an OAuth2 token service."""

import json
import re
import socket
import socketserver
import ssl
import subprocess
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from urllib.parse import parse_qsl

from devstack.ports import HOST


@contextmanager
def serving(server):
    server.daemon_threads = True
    server.port = server.server_address[1]
    Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    with server:
        try:
            yield server
        finally:
            server.shutdown()


def certificate(openssl, folder):
    """For the loopback address, and its own authority."""
    pem, key = folder / "server.pem", folder / "server.key"
    kind = ["-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-days", "2"]
    names = ["-subj", "/CN=mail", "-addext", f"subjectAltName=IP:{HOST}"]
    subprocess.run([openssl, "req", *kind, *names, "-out", pem, "-keyout", key], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(pem, key)
    return pem, context


class Front(socketserver.ThreadingTCPServer):
    """Passes each command to GreenMail, which checks the login and keeps the mail."""

    def __init__(self, port):
        super().__init__((HOST, 0), _Session)
        self.behind = port
        self.tls = self.starttls = None
        self.commands = []
        self.one_command = threading.Lock()  # GreenMail has hung up on one of two sessions that asked at once
        self.intercept = lambda command: None  # may give the answer itself, or raise ConnectionError to hang up
        self.rewrite = lambda command, answer: answer

    def count(self, words):
        return sum(words in command for command in self.commands)

    def hide(self, *capabilities):
        def rewrite(command, answer):
            for capability in capabilities if command == b"CAPABILITY" else ():
                answer = answer.replace(b" " + capability, b"")
            return answer

        self.rewrite = rewrite


class _Session(socketserver.BaseRequestHandler):
    def handle(self):
        with suppress(OSError), socket.create_connection((HOST, self.server.behind)) as behind:
            self._use(self.server.tls)
            with behind.makefile("rb") as answers:
                self.client.sendall(answers.readline())
                while line := self.lines.readline():
                    self._serve(*line.rstrip().split(b" ", 1), behind, answers)

    def finish(self):
        for opened in ("lines", "client"):
            if hasattr(self, opened):
                getattr(self, opened).close()

    def _use(self, tls):
        self.client = tls.wrap_socket(self.request, server_side=True) if tls else self.request
        self.lines = self.client.makefile("rb")

    def _serve(self, tag, command, behind, answers):
        front = self.server
        front.commands.append(command)
        if command == b"STARTTLS":
            self.client.sendall(tag + b" OK go ahead\r\n")
            self._use(front.starttls)
            return
        if command == b"AUTHENTICATE XOAUTH2":  # GreenMail takes the token only on the command's own line
            self.client.sendall(b"+ \r\n")
            command += b" " + self.lines.readline().rstrip()
        if own := front.intercept(command):
            self.client.sendall(tag + b" " + own + b"\r\n")
            return
        with front.one_command:
            behind.sendall(tag + b" " + command + b"\r\n")
            answer = line = b""
            while not line.startswith(tag + b" "):
                if not (line := _line(answers)):
                    raise ConnectionError
                answer += line.replace(b">{", b"> {")  # GreenMail leaves out this space, which RFC 3501 requires
                if literal := re.search(rb"\{(\d+)\}\r\n\Z", line):
                    answer += answers.read(int(literal[1]))
        if command == b"CAPABILITY" and front.starttls:
            answer = answer.replace(b"IMAP4rev1", b"IMAP4rev1 STARTTLS")
        self.client.sendall(front.rewrite(command, answer))


def _line(answers):
    """GreenMail writes each line by itself, and would wait 40 ms for the last to be acknowledged."""
    answers.raw._sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, 1)
    return answers.readline()


class TokenService(ThreadingHTTPServer):
    def __init__(self, token):
        super().__init__((HOST, 0), _TokenRequest)
        self.url = f"http://{HOST}:{self.server_address[1]}/token"
        self.forms = []
        self.status = 200
        self.answer = {"access_token": token, "token_type": "Bearer", "expires_in": 3599}


class _TokenRequest(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.forms.append(dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode())))
        body = json.dumps(self.server.answer).encode()
        self.send_response(self.server.status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
