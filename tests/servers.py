"""Real servers for the tests of remote stores. Each listens on loopback, and runs for the length of a `with` block.

A server has the `url` for CUKILN_REMOTE, and in `env` all that a process needs in order to use it.
"""

import contextlib
import math
import socket
import socketserver
import ssl
import subprocess
import threading
import time
import urllib.parse
import urllib.request
from pathlib import Path

import pytest
from support import ROOT, finish, start, wait_for, write

PASSWORD = "s3cr3t/p@ss"
ESCAPED_PASSWORD = urllib.parse.quote(PASSWORD, safe="")
MINIO = ROOT / "build" / "minio" / "bin" / "minio"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Certificate:
    """One that is its own authority."""

    def __init__(self, folder, name="IP:127.0.0.1"):
        self.folder = Path(folder).absolute()
        self.folder.mkdir()
        # These are the names that MinIO looks for.
        self.file, self.key = self.folder / "public.crt", self.folder / "private.key"
        command = ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes"]
        names = ["-subj", "/CN=test", "-addext", f"subjectAltName={name}"]
        finish(start([*command, *names, "-keyout", self.key, "-out", self.file]))


class Server:
    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.communicate()

    def run(self, *command, env=None):
        self.process = start(command, env=env)
        wait_for(lambda: is_listening(self.port) or self.process.poll() is not None)
        assert self.process.poll() is None, self.process.communicate()


class Redis(Server):
    def __init__(self, certificate=None, wants_client_certificate=False):
        self.port = free_port()
        ports, self.client_options = ["--port", self.port], []
        if certificate:
            ports = ["--port", 0, "--tls-port", self.port, "--tls-ca-cert-file", certificate.file]
            ports += ["--tls-cert-file", certificate.file, "--tls-key-file", certificate.key]
            ports += ["--tls-auth-clients", "yes" if wants_client_certificate else "no"]
            self.client_options = ["--tls", "--cacert", certificate.file]
        self.run("redis-server", "--bind", "127.0.0.1", *ports, "--requirepass", PASSWORD, "--save", "")
        self.url = f"{'rediss' if certificate else 'redis'}://:{ESCAPED_PASSWORD}@127.0.0.1:{self.port}/3"
        self.env = {"CUKILN_REMOTE": self.url, "SSL_CERT_FILE": certificate and certificate.file}

    def ask(self, *words, database=3):
        command = ["redis-cli", "--no-auth-warning", "-p", str(self.port), "-a", PASSWORD, "-n", str(database)]
        return subprocess.run([*command, *self.client_options, *words], capture_output=True, text=True).stdout.strip()


class Nginx(Server):
    """Keeps the store in `objects`, behind a password. `rules` are further directives for that folder."""

    def __init__(self, certificate, rules=""):
        self.port = free_port()
        self.folder = Path(f"nginx-{self.port}").absolute()
        self.objects = self.folder / "root" / "kernels"
        self.objects.mkdir(parents=True)
        write(self.folder / "users", f"builder:{{PLAIN}}{PASSWORD}\n")
        scratch = "".join(f"{kind}_temp_path tmp;" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
        configuration = f"""
            daemon off; master_process off; pid pid; events {{}}
            http {{
                {scratch}
                log_format short '$connection $request_method $status $uri';
                access_log requests short;
                client_max_body_size 1g;
                server {{
                    listen 127.0.0.1:{self.port} ssl;
                    ssl_certificate {certificate.file};
                    ssl_certificate_key {certificate.key};
                    root root;
                    auth_basic kernels;
                    auth_basic_user_file users;
                    location /kernels/ {{ dav_methods PUT; {rules} }}
                }}
            }}
        """
        file = write(self.folder / "nginx.conf", configuration)
        self.run("/usr/sbin/nginx", "-p", self.folder, "-e", "errors", "-c", file)
        self.url = f"https://builder:{ESCAPED_PASSWORD}@127.0.0.1:{self.port}/kernels"
        self.env = {"CUKILN_REMOTE": self.url, "SSL_CERT_FILE": certificate.file}

    def requests(self):
        """The connection, the method, the status and the path of each request so far."""
        return [line.split() for line in (self.folder / "requests").read_text().splitlines()]


class Minio(Server):
    """An S3 server that checks signatures, with the bucket `kernels` in the region eu-test-1."""

    def __init__(self, certificate):
        if not MINIO.exists():
            pytest.skip("needs MinIO, which `./dev test --full` installs")
        self.port, self.certificate = free_port(), certificate
        self.data = Path(f"minio-{self.port}").absolute()
        self.endpoint = f"https://127.0.0.1:{self.port}"
        settings = {"MINIO_ROOT_USER": "builder", "MINIO_ROOT_PASSWORD": PASSWORD, "MINIO_REGION": "eu-test-1"}
        settings |= {"MINIO_UPDATE": "off", "MINIO_BROWSER": "off", "HOME": self.data.parent}
        options = ["--quiet", "--address", f"127.0.0.1:{self.port}", "--certs-dir", certificate.folder]
        self.run(MINIO, "server", *options, self.data, env=settings)
        wait_for(self.is_ready)
        self.ask("PUT", "/kernels")
        self.url = "s3://kernels/team a/arch=any+é"
        self.env = {
            "CUKILN_REMOTE": self.url,
            "AWS_ENDPOINT_URL": self.endpoint,
            "AWS_REGION": "eu-test-1",
            "AWS_ACCESS_KEY_ID": "builder",
            "AWS_SECRET_ACCESS_KEY": PASSWORD,
            "AWS_CA_BUNDLE": certificate.file,
        }

    def is_ready(self):
        context = ssl.create_default_context(cafile=self.certificate.file)
        with contextlib.suppress(OSError):
            return urllib.request.urlopen(f"{self.endpoint}/minio/health/cluster", context=context).status == 200

    def ask(self, method, path, body="", service="s3"):
        """Makes a signed request with the command curl, and returns the body of the response."""
        command = ["curl", "--silent", "--fail-with-body", "--cacert", self.certificate.file, "--request", method]
        command += ["--aws-sigv4", f"aws:amz:eu-test-1:{service}", "--user", f"builder:{PASSWORD}", "--data", body]
        if service == "s3":
            command += ["--header", "x-amz-content-sha256: UNSIGNED-PAYLOAD"]
        return finish(start([*command, self.endpoint + path])).stdout


class Relay(socketserver.ThreadingTCPServer):
    """Stands before a server as a slow link. It stops reading from a client after `budget` bytes."""

    daemon_threads = True

    def __init__(self, server, budget):
        super().__init__(("127.0.0.1", 0), None)
        self.port, self.budget = server.port, budget
        self.url = server.url.replace(str(server.port), str(self.server_address[1]))
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *error):
        self.shutdown()
        super().__exit__(*error)

    def finish_request(self, client, _):
        with socket.create_connection(("127.0.0.1", self.port)) as upstream:
            threading.Thread(target=self.copy, args=[client, upstream, self.budget], daemon=True).start()
            self.copy(upstream, client, math.inf)

    @staticmethod
    def copy(source, sink, budget):
        with contextlib.suppress(OSError):
            while budget > 0 and (data := source.recv(1 << 16)):
                sink.sendall(data)
                budget -= len(data)
                time.sleep(len(data) / 12e6)
