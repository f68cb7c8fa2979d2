"""The one HTTP exchange, against a server on loopback that answers as each test says."""

import socket
from contextlib import contextmanager
from threading import Thread

import pytest

from awbflow.domain.errors import Unavailable
from awbflow.infra.http import HttpClient, NoReply


@contextmanager
def server(answer):
    """Gives its URL and the requests heard. It sends `answer` once, and stays silent until the client hangs up."""
    heard = []

    def serve():
        with listener.accept()[0] as connection:
            heard.append(connection.recv(4096))
            connection.sendall(answer)
            while more := connection.recv(4096):
                heard.append(more)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        (thread := Thread(target=serve, daemon=True)).start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}", heard
        thread.join(10)


def test_a_form_goes_to_the_url_as_given_and_no_redirect_is_followed():
    moved = b"HTTP/1.1 307 Moved\r\nLocation: /elsewhere\r\nContent-Length: 0\r\n\r\n"
    with server(moved) as (url, heard), HttpClient(f"{url}/token/?tenant=a", {}, None, 30) as client:
        assert client.post_form({"client_secret": "a&b"}).status == 307
    request = b"".join(heard)
    assert request.startswith(b"POST /token/?tenant=a ")
    assert request.endswith(b"client_secret=a%26b")
    assert b"Accept-Encoding: identity" in request


def test_the_deadline_covers_a_body_that_never_ends():
    with (
        server(b"HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\n{") as (url, _),
        HttpClient(url, {}, None, 0.3) as client,
        pytest.raises(NoReply, match=r"no whole reply within 0\.3 seconds") as raised,
    ):
        client.post_form({})
    assert raised.value.is_late


def test_a_refused_connection_was_never_sent():
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with (
            HttpClient(f"http://127.0.0.1:{deaf.getsockname()[1]}", {}, None, 30) as client,
            pytest.raises(NoReply, match="Cannot connect") as raised,
        ):
            client.call("POST", "/", body={})
    assert not raised.value.was_sent


def test_a_request_that_is_answered_with_nonsense_was_sent():
    with (
        server(b"nonsense\r\n\r\n") as (url, _),
        HttpClient(url, {}, None, 30) as client,
        pytest.raises(NoReply) as raised,
    ):
        client.call("POST", "/", body={})
    assert (raised.value.was_sent, raised.value.is_late) == (True, False)


def test_a_missing_ca_file_is_named(tmp_path):
    with pytest.raises(Unavailable, match=r"Cannot use the CA file .*absent\.pem: No such file"):
        HttpClient("https://localhost", {}, str(tmp_path / "absent.pem"), 30)
