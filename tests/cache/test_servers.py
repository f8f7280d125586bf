"""Remote stores over TLS, on real servers: nginx, Redis, and MinIO for S3."""

import json
import math
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from servers import ESCAPED_PASSWORD, PASSWORD, Certificate, Minio, Nginx, Redis, Relay
from support import (
    COMMAND,
    PACKAGE,
    STORE_VALUE,
    build,
    children_of,
    finish,
    is_running,
    python,
    python_command,
    start,
    stored_value,
    tool,
    wait_for,
    write,
)

FULL_MINIO = pytest.param(Minio, marks=pytest.mark.full)
every_server = pytest.mark.parametrize("server", [Nginx, Redis, FULL_MINIO], indirect=True)
on_nginx = pytest.mark.parametrize("server", [Nginx], indirect=True)
on_minio = pytest.mark.parametrize("server", [FULL_MINIO], indirect=True)

#: A node that has only the server.
BARE = {"CUKILN_CACHE": "memory", "CUKILN_NVRTC": "none"}
LOOKUPS = "print(*(cukiln.Program(f'// {n}').explain('sm_80').hit for n in range(3)))"


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    return Certificate(tmp_path_factory.mktemp("tls") / "certificate")


@pytest.fixture
def server(request, certificate, monkeypatch):
    with request.param(certificate) as running:
        for name, value in running.env.items():
            monkeypatch.setenv(name, str(value or ""))
        # A busy machine must not turn a hit into a miss.
        monkeypatch.setenv("CUKILN_REMOTE_TIMEOUT", "120000")
        yield running


def notice(env):
    """The one line that a process logs about a server that it cannot use."""
    result = python(LOOKUPS, env=env)
    assert (result.stdout, result.stderr.count("\n")) == ("False False False\n", 1), result.stderr
    assert "s3cr3t" not in result.stderr
    return result.stderr


@every_server
def test_a_compile_is_pushed_and_a_remote_hit_is_kept_locally(server, source, cache):
    assert build(source) == ("compiled", 1001, "")
    shutil.rmtree(cache)
    assert [build(source, env={"CUKILN_NVRTC": "none"}) for _ in range(2)] == [("remote", 1001, ""), ("disk", 1001, "")]


def run_cold(folders):
    """Starts a process with no cache in each folder, checks the code that each got, and returns their origins."""
    command = [COMMAND, "compile", "k.cu", "--arch", "compute_80", "--json", "-o", "/dev/stdout"]
    processes = [start(command, cwd=folder, env={"CUKILN_CACHE": "memory"}) for folder in folders]
    results = [finish(process) for process in processes]
    assert [(stored_value(result.stdout), result.stderr) for result in results] == [(int(f.name), "") for f in folders]
    return {json.loads(result.stdout.splitlines()[-1])["origin"] for result in results}


@pytest.mark.parametrize(
    "server", [Nginx, Redis, FULL_MINIO, pytest.param(lambda _: Redis(), marks=pytest.mark.full)], indirect=True
)
def test_64_cold_processes_get_their_own_kernels_and_fill_the_server(server, tmp_path):
    # The variants differ only in a header, so all are filed under one id, for which their writers race.
    folders = [write(tmp_path / str(n) / "value.cuh", f"#define VALUE {n}\n").parent for n in range(1001, 1009)]
    for folder in folders:
        write(folder / "k.cu", '#include "value.cuh"\n' + STORE_VALUE)
    run_cold(folders[:6])
    assert run_cold(folders * 8) == {"compiled", "remote"}
    if isinstance(server, Nginx):
        # It has no conditional writes, so a race may have lost a name, which the next compile files again.
        for folder in folders:
            run_cold([folder])
    assert run_cold(folders) == {"remote"}


@every_server
def test_a_certificate_must_be_of_a_known_authority(server):
    assert "certificate" in notice({"SSL_CERT_FILE": None, "AWS_CA_BUNDLE": None})
    assert "SSL_CERT_FILE names missing" in notice({"SSL_CERT_FILE": "missing", "AWS_CA_BUNDLE": None})


@pytest.mark.parametrize("kind", [Nginx, Redis])
def test_a_certificate_must_be_for_this_host(kind):
    with kind(Certificate("other", name="DNS:other.invalid")) as server:
        assert "subject name" in notice(server.env)


@on_nginx
def test_authorities_may_be_a_relative_path_or_a_folder(server, certificate):
    Path("trusted").mkdir()
    shutil.copy(certificate.file, "trusted/own.pem")
    finish(start(["openssl", "rehash", "trusted"]))
    for env in ({"SSL_CERT_FILE": "trusted/own.pem"}, {"SSL_CERT_FILE": None, "SSL_CERT_DIR": "trusted"}):
        assert python(LOOKUPS, env=env).stderr == ""


def test_a_redis_that_wants_a_clients_certificate_is_left_alone(certificate):
    with Redis(certificate, wants_client_certificate=True) as server:
        assert "TLS" in notice(server.env)


@every_server
def test_a_server_in_trouble_costs_one_notice_that_has_no_password(server):
    wrong = {"CUKILN_REMOTE": server.url.replace("%40ss", "%40ssx"), "AWS_SECRET_ACCESS_KEY": PASSWORD + "x"}
    assert re.search("password|secret key is wrong", notice(wrong))
    doctor = tool("doctor", status=1, env={**wrong, "CUKILN_NVRTC": "none"})
    assert "cannot reach" in doctor.stdout
    assert "s3cr3t" not in doctor.stdout + doctor.stderr
    server.process.send_signal(signal.SIGSTOP)
    assert "within 200 ms" in notice({"CUKILN_REMOTE_TIMEOUT": 200})
    server.process.kill()
    server.process.wait()
    assert "connect" in notice({})


@every_server
def test_the_program_for_the_network_shows_no_password_and_ends_with_its_caller(server):
    code = f"{LOOKUPS}; print('libcurl' in open('/proc/self/maps').read(), flush=True); input()"
    process = start(python_command(code), stdin=subprocess.PIPE)
    assert [process.stdout.readline() for _ in range(2)] == ["False False False\n", "False\n"]
    (child,) = children_of(process.pid)
    assert Path(f"/proc/{child}/cmdline").read_text().split("\0")[1:] in (["http", ""], ["tunnel", ""])
    process.kill()
    finish(process, status=None)
    wait_for(lambda: not is_running(child))


def test_the_library_and_the_command_link_to_neither_libcurl_nor_libssl():
    for file in (PACKAGE / "lib" / "libcukiln.so", COMMAND):
        assert re.findall(r"\tlib(curl|ssl|crypto)\b", finish(start(["ldd", file])).stdout) == ["crypto"]


@every_server
def test_a_fork_child_and_its_parent_both_go_on_using_the_server(server, source):
    build(source)
    code = """
        hit = lambda: cukiln.Program.from_file("src/k.cu").explain("compute_80").hit
        assert hit()
        child = os.fork()
        assert all(hit() for _ in range(10))
        if child == 0:
            os._exit(0)
        print(os.waitpid(child, 0)[1], hit())
    """
    result = python(code, env=BARE)
    assert (result.stdout, result.stderr) == ("0 True\n", "")


@on_nginx
def test_requests_share_a_connection(server):
    python(LOOKUPS)
    wait_for(lambda: len(server.requests()) >= 3)
    assert len({connection for connection, *_ in server.requests()}) == 1


@on_nginx
def test_a_netrc_is_not_read(server, tmp_path):
    write(tmp_path / ".netrc", f"machine 127.0.0.1 login builder password {PASSWORD}\n").chmod(0o600)
    anonymous = server.url.replace(f"builder:{ESCAPED_PASSWORD}@", "")
    assert "401" in notice({"CUKILN_REMOTE": anonymous, "HOME": tmp_path})


@on_nginx
@pytest.mark.parametrize("kind", ["entry", "index"])
def test_an_object_that_is_lost_cut_or_foreign_is_a_miss_and_heals(server, source, kind):
    build(source, "-DOTHER")
    other_entry = next(server.objects.glob("*-entry-*")).read_bytes()
    node = {"CUKILN_CACHE": "memory"}
    for path in server.objects.iterdir():
        path.unlink()
    build(source, env=node)
    for damage in (lambda _: None, lambda data: data[: len(data) // 2], lambda _: other_entry):
        for path in server.objects.glob(f"cukiln-2-{kind}-*"):
            data = damage(path.read_bytes())
            path.unlink() if data is None else path.write_bytes(data)
        assert build(source, env=node)[:2] == ("compiled", 1001)
        assert build(source, env=BARE) == ("remote", 1001, "")


@pytest.mark.parametrize("server", [Nginx, FULL_MINIO], indirect=True)
def test_warm_files_every_instance_for_every_target(server, tmp_path):
    write(tmp_path / "k.cu", "template <int N> __global__ void k() {}")
    program = f'[[program]]\nsource = "k.cu"\nkernels = ["k<{{N}}>"]\nmatrix = {{ N = {list(range(20))} }}\n'
    manifest = write(tmp_path / "cukiln.toml", 'archs = ["sm_80", "sm_86"]\n' + program)
    assert "could not" not in tool("warm", manifest, "-j4").stderr
    assert "0 compiled, 40 cached" in tool("warm", manifest, env=BARE).stdout


@pytest.mark.parametrize(
    ("rules", "cause"),
    [("client_max_body_size 100;", "limit on uploads"), ("if ($request_method = PUT) { return 507; }", "it is full")],
    ids=["too large", "full"],
)
def test_a_web_server_that_takes_no_more_still_serves_hits(certificate, source, rules, cause):
    code = """
        program = cukiln.Program.from_file("src/k.cu")
        print(program.compile("sm_80")[0].origin, cukiln.flush_stores(), program.compile("compute_80")[0].origin)
    """
    with Nginx(certificate) as first, Nginx(certificate, rules) as server:
        build(source, env=first.env)
        shutil.copytree(first.objects, server.objects, dirs_exist_ok=True)
        result = python(code, env={**server.env, "CUKILN_CACHE": "memory"})
    assert (result.stdout, cause in result.stderr) == ("compiled True remote\n", True)


def test_a_web_server_may_let_anyone_read(certificate, source):
    rules = "auth_basic off; limit_except GET { auth_basic kernels; }"
    with Nginx(certificate, rules) as server:
        anonymous = {**server.env, "CUKILN_REMOTE": server.url.replace(f"builder:{ESCAPED_PASSWORD}@", "")}
        assert "cannot write" in build(source, "-DOTHER", env=anonymous)[2]
        assert build(source, env=server.env) == ("compiled", 1001, "")
        assert build(source, env={**anonymous, **BARE}) == ("remote", 1001, "")


#: Its entry has 16 MB, which is more than the buffers of a socket hold.
LARGE = (
    "print(cukiln.Program('__device__ int table[1 << 22] = {1}; __global__ void k(int* i) { *i = table[*i]++; }')"
    ".compile('sm_80')[0].origin)"
)


@pytest.mark.full
@pytest.mark.parametrize("server", [Nginx, Redis], indirect=True)
@pytest.mark.parametrize(("budget", "origin", "notices"), [(math.inf, "remote", 0), (100_000, "compiled", 1)])
def test_a_large_entry_may_outlast_the_timeout_unless_the_server_stops_reading(server, budget, origin, notices):
    with Relay(server, budget) as relay:
        env = {"CUKILN_REMOTE": relay.url, "CUKILN_CACHE": "memory", "CUKILN_REMOTE_TIMEOUT": 900}
        first, second = (python(LARGE, env=env) for _ in range(2))
    assert (first.stderr.count("within 900 ms"), second.stdout) == (notices, f"{origin}\n")


@on_minio
def test_s3_takes_a_large_entry(server):
    results = [python(LARGE, env={"CUKILN_CACHE": "memory"}) for _ in range(2)]
    assert [(result.stdout, result.stderr) for result in results] == [("compiled\n", ""), ("remote\n", "")]


@on_minio
def test_s3_takes_a_key_from_the_url_or_one_with_a_session_token(server, source):
    in_url = {"CUKILN_REMOTE": server.url.replace("://", f"://builder:{PASSWORD}@"), "AWS_SECRET_ACCESS_KEY": "wrong"}
    assert build(source, env=in_url) == ("compiled", 1001, "")
    answer = server.ask("POST", "/", "Action=AssumeRole&Version=2011-06-15", service="sts")
    tags = {"ACCESS_KEY_ID": "AccessKeyId", "SECRET_ACCESS_KEY": "SecretAccessKey", "SESSION_TOKEN": "SessionToken"}
    temporary = {f"AWS_{name}": re.search(f"<{tag}>(.*?)<", answer)[1] for name, tag in tags.items()}
    assert build(source, env={**temporary, **BARE}) == ("remote", 1001, "")
    assert build(source, "-DOTHER", env=temporary) == ("compiled", 1001, "")
    assert "status 40" in notice({**temporary, "AWS_SESSION_TOKEN": None})


@on_minio
def test_s3_says_what_is_wrong(server):
    assert "NoSuchBucket" in notice({"CUKILN_REMOTE": "s3://missing"})
    assert "set AWS_REGION" in notice({"AWS_REGION": None})
    assert "AWS_ACCESS_KEY_ID" in notice({"AWS_ACCESS_KEY_ID": None, "AWS_SECRET_ACCESS_KEY": None})
