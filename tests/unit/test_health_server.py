import socket
import struct
import threading

import httpx

from awbflow.infra.telemetry import health


def test_a_prober_that_gives_up_leaves_no_traceback_among_the_log_lines(capfd):
    asked, gone, handlers = threading.Event(), threading.Event(), []

    def slow_check():
        handlers.append(threading.current_thread())
        asked.set()
        gone.wait()

    listener = socket.create_server(("127.0.0.1", 0))
    health.serve(health.Health([], {"slow": slow_check}), listener)
    with socket.create_connection(listener.getsockname()) as prober:
        prober.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))  # closing resets
        prober.sendall(b"GET /readyz HTTP/1.1\r\n\r\n")
        asked.wait()
    gone.set()
    handlers[0].join()

    assert capfd.readouterr().err == ""
    assert httpx.get(f"http://127.0.0.1:{listener.getsockname()[1]}/readyz").is_success
