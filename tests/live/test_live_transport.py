"""Downloads and websockets: their bounds, and the certificates that they trust."""

import gzip
import os
import socket
import ssl
import subprocess
import threading
from contextlib import contextmanager, suppress

import pytest
from websockets.sync.server import serve

from sdml.sources.transport import Http, TransportError, Unreachable, Untrusted, open_socket


@pytest.fixture
def tls(tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    options = "-x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(["openssl", "req", *options.split(), "-keyout", key, "-out", certificate], check=True)
    (context := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)).load_cert_chain(certificate, key)
    return context, certificate


def test_requests_and_websockets_trust_the_same_certificates(tls, monkeypatch):
    context, certificate = tls
    with serve(lambda _: None, "127.0.0.1", 0, ssl=context) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"127.0.0.1:{server.socket.getsockname()[1]}/?key=secret"
        for connect in (
            lambda: Http("A service", timeout=30).download(f"https://{address}"),
            lambda: open_socket("A service", f"wss://{address}").close(),
        ):
            monkeypatch.delenv("REQUESTS_CA_BUNDLE", raising=False)
            with pytest.raises(Untrusted, match="REQUESTS_CA_BUNDLE") as raised:
                connect()
            assert "secret" not in str(raised.value)
            monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(certificate))
            connect()


@contextmanager
def replying(headers, chunks, pause=0):
    def answer():
        with suppress(OSError), server.accept()[0] as client:
            client.recv(9999)
            client.sendall(b"HTTP/1.1 200 OK\r\n%s\r\n\r\n" % headers)
            for chunk in chunks:
                client.sendall(chunk)
                threading.Event().wait(pause)

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=answer, daemon=True).start()
        yield f"http://127.0.0.1:{server.getsockname()[1]}/"


def test_a_small_reply_that_unpacks_to_too_much_is_refused():
    with (
        replying(b"Content-Encoding: gzip", [gzip.compress(bytes(10**7))]) as url,
        pytest.raises(TransportError, match="more than 1,000 bytes"),
    ):
        Http("A service", timeout=30, most_bytes=1000).download(url)


def test_a_reply_that_trickles_is_given_up_on():
    with (
        replying(b"Content-Length: 9999", [b"x"] * 9999, 0.02) as url,
        pytest.raises(TransportError, match="timed out"),
    ):
        Http("A service", timeout=0.3).download(url)


@pytest.mark.parametrize("broken", ["TLS", "proxy"])
def test_a_request_that_arrived_is_never_said_to_be_unsent(tls, broken):
    context, certificate = tls
    received = []

    def take_and_break():
        client = server.accept()[0]
        with context.wrap_socket(client, server_side=True) if broken == "TLS" else client as client:
            received.append(client.recv(9999))
            if broken == "TLS":
                os.write(client.fileno(), b"This is no TLS record.")

    (http := Http("A service", timeout=30)).session.trust_env = False
    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=take_and_break, daemon=True).start()
        address = f"127.0.0.1:{server.getsockname()[1]}"
        url, proxies = f"{'https' if broken == 'TLS' else 'http'}://{address}/", {"http": f"http://{address}"}
        with pytest.raises(TransportError) as raised:
            http.download(url, "POST", verify=str(certificate), proxies=proxies)
    assert received[0].startswith(b"POST") and not isinstance(raised.value, Unreachable)
    with pytest.raises(Unreachable):  # now that nothing listens
        http.download(url, "POST", proxies=proxies)
