"""Stores over HTTP, on a server of the test's own that races with its client or misbehaves."""

import contextlib
import hashlib
import http.server
import itertools
import ssl
import threading
import time

import pytest
from servers import Certificate
from support import build, python

OTHER_NAME = b"sm_75.cubin-" + b"0" * 32


class Handler(http.server.BaseHTTPRequestHandler):
    """Keeps objects, and honours conditions as S3 does. The server's `interfere` may answer first, by returning True."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def answer(self, status, body=b"", **headers):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)
        return True

    def send_raw(self, pieces, pause=0):
        self.close_connection = True
        for piece in pieces:
            self.wfile.write(piece)
            time.sleep(pause)
        return True

    def etag(self):
        stored = self.server.objects.get(self.path)
        return stored and f'"{hashlib.sha1(stored).hexdigest()}"'

    def do_GET(self):
        self.server.requests.append(self.headers)
        if not self.server.interfere(self):
            self.answer(200, self.server.objects[self.path], ETag=self.etag()) if self.etag() else self.answer(404)

    def do_PUT(self):
        self.body = self.rfile.read(int(self.headers["Content-Length"]))
        if self.server.interfere(self):
            return
        if self.headers["If-Match"] not in (None, self.etag()) or (self.headers["If-None-Match"] and self.etag()):
            self.answer(412)
        else:
            self.server.objects[self.path] = self.body
            self.answer(201)

    def do_CONNECT(self):
        self.server.requests.append(self.headers)
        self.answer(403)

    def handle(self):
        with contextlib.suppress(ConnectionError):
            super().handle()

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as running:
        running.objects, running.requests, running.interfere = {}, [], lambda _: False
        running.address = f"127.0.0.1:{running.server_port}"
        monkeypatch.setenv("CUKILN_REMOTE", f"http://s3cr3t@{running.address}/kernels/")
        monkeypatch.setenv("CUKILN_CACHE", "memory")
        threading.Thread(target=running.serve_forever, args=[0.01], daemon=True).start()
        yield running
        running.shutdown()


def indexes(server):
    return [body.split()[1:] for path, body in server.objects.items() if "-index-" in path]


def test_a_password_with_no_user_is_a_bearer_token(server, source):
    assert build(source) == ("compiled", 1001, "")
    assert {headers["Authorization"] for headers in server.requests} == {"Bearer s3cr3t"}
    assert sorted(path.rpartition("-")[0] for path in server.objects) == [
        "/kernels/cukiln-2-entry-sm_80.ptx",
        *["/kernels/cukiln-2-index"] * 2,
    ]


def test_s3_requests_are_signed_with_the_key_of_the_moment_or_not_at_all(server):
    code = """
        cukiln.Program("// 1").explain("sm_80")
        os.environ.update(AWS_ACCESS_KEY_ID="key", AWS_SECRET_ACCESS_KEY="s3cr3t\\n", AWS_SESSION_TOKEN="token")
        cukiln.Program("// 2").explain("sm_80")
    """
    assert python(code, env={"CUKILN_REMOTE": "s3://b", "AWS_ENDPOINT_URL": f"http://{server.address}"}).stderr == ""
    first, *_, last = server.requests
    assert (first["Authorization"], last["x-amz-security-token"], "s3cr3t" in str(last)) == (None, "token", False)
    signed = "/us-east-1/s3/aws4_request, SignedHeaders=host;x-amz-content-sha256;x-amz-date;x-amz-security-token,"
    assert signed in last["Authorization"]


@pytest.mark.parametrize("has_conditions", [True, False])
def test_a_writer_that_loses_a_race_keeps_both_names(server, source, has_conditions):
    def write_first(request):
        if request.command == "PUT" and "-index-" in request.path and request.path not in server.objects:
            server.objects[request.path] = b"cukiln-index\n" + OTHER_NAME + b"\n"
            # With no conditions, the client's write succeeds, and the other writer's then replaces it.
            return not has_conditions and request.answer(201)

    server.interfere = write_first
    assert build(source) == ("compiled", 1001, "")
    assert [names[1:] for names in indexes(server)] == [[OTHER_NAME]] * 2
    assert build(source) == ("remote", 1001, "")


@pytest.mark.parametrize("status", [412, 501])
def test_a_server_that_refuses_every_condition_is_written_without(server, source, status):
    server.interfere = lambda request: request.headers["If-None-Match"] and request.answer(status)
    assert [build(source) for _ in range(2)] == [("compiled", 1001, ""), ("remote", 1001, "")]


def test_an_index_keeps_the_newest_256_names(server, source):
    build(source)
    old = [b"sm_75.cubin-%032x" % number for number in range(256)]
    for path in [path for path in server.objects if "-index-" in path]:
        server.objects[path] = b"\n".join([b"cukiln-index", *old])
    build(source)
    assert [names[1:] for names in indexes(server)] == [old[:-1]] * 2


def test_a_request_that_finds_the_server_overloaded_is_repeated(server, source):
    counts = {}
    server.interfere = lambda request: (
        next(counts.setdefault(request.path, itertools.count())) % 2 == 0 and request.answer(503)
    )
    assert [build(source) for _ in range(2)] == [("compiled", 1001, ""), ("remote", 1001, "")]


def test_a_server_that_closes_each_connection_unannounced_still_works(server, source):
    server.interfere = lambda request: setattr(request, "close_connection", True)
    assert [build(source) for _ in range(2)] == [("compiled", 1001, ""), ("remote", 1001, "")]


OK = b"HTTP/1.1 200 OK\r\n"
FAULTS = {
    "silent": (lambda r: r.send_raw([b""], pause=5), "within 500 ms"),
    "dripping": (lambda r: r.send_raw(itertools.chain([OK + b"\r\n"], itertools.repeat(b"x")), 0.02), "within 500 ms"),
    "hanging up": (lambda r: r.send_raw([]), "Empty reply"),
    "not HTTP": (lambda r: r.send_raw([b"-ERR unknown command\r\n"]), "HTTP/0.9|Invalid status line"),
    "cut": (lambda r: r.send_raw([OK + b"Content-Length: 900\r\n\r\ncukiln-"]), "bytes"),
    "huge": (lambda r: r.send_raw([OK + b"Content-Length: 9000000000\r\n\r\n"]), "over the limit"),
    "a web page": (lambda r: r.answer(200, b"<html>Log in, s3cr3t</html>"), "not an index|damaged"),
    "failing": (lambda r: r.answer(500, b"s3cr3t"), "status 500"),
    "redirecting": (lambda r: r.answer(307, Location="/elsewhere?s3cr3t"), "follows no redirect"),
}


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("kind", ["-entry-", pytest.param("-index-", marks=pytest.mark.full)])
def test_a_bad_answer_is_a_logged_miss(server, source, kind, fault):
    build(source)
    misbehave, causes = FAULTS[fault]
    server.interfere = lambda request: kind in request.path and misbehave(request)
    origin, value, log = build(source, env={"CUKILN_REMOTE_TIMEOUT": 500 if "within" in causes else None})
    assert (origin, value, log.count("\n"), "s3cr3t" in log) == ("compiled", 1001, 1, False)
    assert any(cause in log for cause in causes.split("|")), log


def test_an_endless_index_is_cut_off_and_its_server_left_alone(server):
    server.interfere = lambda r: r.send_raw(itertools.chain([OK + b"\r\n"], itertools.repeat(b"x" * 65536)))
    result = python("print(*(cukiln.Program(f'// {n}').explain('sm_80').hit for n in range(3)))")
    assert (result.stdout, len(server.requests)) == ("False False False\n", 1)
    assert "over the limit of 1 MiB" in result.stderr


def test_a_proxy_is_used_and_its_password_is_not_logged(server, source):
    proxied = {"no_proxy": None, "NO_PROXY": None}
    assert build(source, env={**proxied, "http_proxy": f"http://{server.address}"}) == ("compiled", 1001, "")
    assert {path[:7] for path in server.objects} == {"http://"}
    log = build(source, env={**proxied, "http_proxy": f"gopher://me:s3cr3t@{server.address}"})[2]
    assert (log.count("\n"), "s3cr3t" in log) == (1, False)


@pytest.mark.parametrize("is_trusted", [True, False])
def test_a_proxy_with_tls_is_verified_by_the_authorities_of_the_store(server, source, is_trusted):
    certificate = Certificate("proxy")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate.file, certificate.key)
    accept = server.get_request

    def accept_with_tls():
        connection, client = accept()
        return context.wrap_socket(connection, server_side=True), client

    server.get_request = accept_with_tls
    url = f"https://{server.address}"
    trusted = certificate if is_trusted else Certificate("other")
    env = {"CUKILN_REMOTE": url, "https_proxy": url, "no_proxy": None, "NO_PROXY": None, "SSL_CERT_FILE": trusted.file}
    log = build(source, env=env)[2]
    assert (bool(server.requests), "certificate" in log) == (is_trusted, not is_trusted), log


@pytest.mark.parametrize(
    ("status", "code"),
    [(301, "PermanentRedirect"), (307, "TemporaryRedirect"), (400, "IllegalLocationConstraintException")],
)
def test_each_way_in_which_s3_reports_another_region_gets_advice(server, source, status, code):
    server.interfere = lambda request: request.answer(status, f"<Error><Code>{code}</Code></Error>".encode())
    log = build(source, env={"CUKILN_REMOTE": "s3://b", "AWS_ENDPOINT_URL": f"http://{server.address}"})[2]
    assert f"{code}; set AWS_REGION" in log


def test_ctrl_c_ends_the_wait_for_a_server(server):
    server.interfere = lambda request: request.send_raw([b""], pause=60)
    code = """
        import signal
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        signal.setitimer(signal.ITIMER_REAL, 0.2)
        cukiln.Program("").explain("sm_80")
    """
    result = python(code, status=None, env={"CUKILN_REMOTE_TIMEOUT": 600000})
    assert (result.stderr.splitlines()[-1], "cukiln:" in result.stderr) == ("KeyboardInterrupt", False)
