"""Signed bundles, and what a process with CUKILN_TRUST will not load."""

import base64
import hashlib
import os
import select
import shutil
import socket
import zipfile
import zlib
from pathlib import Path

import cukiln
import pytest
from bundle.signing import Key, edited, member_ending, members_of, openssl, rezipped
from support import GOLDEN, STORE_VALUE, build, files_in, python, tool, tool_json, write

LOAD = "print(cukiln.Program.from_file('k.cu').kernel('k').compile('compute_80').origin)"


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("made")
    write(folder / "k.cu", "#define VALUE 7\n" + STORE_VALUE)
    manifest = write(folder / "cukiln.toml", 'archs = ["compute_80", "sm_90"]\n[[program]]\nsource = "k.cu"\n')
    tool("bundle", "create", manifest, "-o", folder / "app.kiln", env={"CUKILN_CACHE": "memory"})
    return folder


@pytest.fixture
def ours(made, tmp_path):
    """Our key, in a folder with a source and its unsigned bundle."""
    shutil.copytree(made, tmp_path, dirs_exist_ok=True)
    return Key(tmp_path, "ours")


@pytest.fixture
def node(ours):
    return {"CUKILN_BUNDLES": "app.kiln", "CUKILN_TRUST": ours.public}


def sign(key, path="app.kiln", *arguments, **options):
    return tool("bundle", "sign", path, "--key", key.private, *arguments, **options)


def refusal(node):
    return tool("compile", "k.cu", "--arch=compute_80", env={**node, "CUKILN_COMPILE": "never"}, status=1).stderr


def test_a_signed_bundle_serves_with_and_without_trust_and_says_who_signed(ours, node, tmp_path):
    os.chmod("app.kiln", 0o640)
    assert ours.text in sign(ours).stdout
    assert os.stat("app.kiln").st_mode & 0o777 == 0o640
    assert build("k.cu", env={**node, "CUKILN_NVRTC": "none"}) == ("bundle", 7, "")
    assert build("k.cu", env={"CUKILN_BUNDLES": "app.kiln"}) == ("bundle", 7, "")

    other = Key(tmp_path, "other")
    sign(other)
    both = sorted([ours.text, other.text], key=base64.b64decode)
    for command in ("verify", "list"):
        assert f"signed by {ours.text}" in tool("bundle", command, "app.kiln").stdout
        assert tool_json("bundle", command, "app.kiln")[0]["signed_by"] == both
    assert build("k.cu", env={**node, "CUKILN_TRUST": other.public})[0] == "bundle"


def test_openssl_verifies_the_signature_over_the_documented_root(ours):
    sign(ours)
    members = members_of("app.kiln")
    name = member_ending(members, ".sig")
    assert name == f"signatures/{base64.b64decode(ours.text)[-32:].hex()}.sig"
    write(Path("signature"), members.pop(name))
    listing = hashlib.sha256(members["bundle.json"]).hexdigest() + "\n"
    listing += "".join(f"{len(data)} {zlib.crc32(data):08x} {name}\0" for name, data in sorted(members.items()))
    write(Path("message"), "cukiln-bundle-root " + hashlib.sha256(listing.encode()).hexdigest())
    arguments = ["-pubin", "-inkey", ours.public, "-rawin", "-in", "message", "-sigfile", "signature"]
    assert "Successfully" in openssl("pkeyutl", "-verify", *arguments)


def test_signing_gives_the_same_bytes_each_time_and_takes_a_key_from_a_pipe(ours):
    unsigned = Path("app.kiln").read_bytes()
    sign(ours, "app.kiln", "-o", "signed.kiln")
    assert Path("app.kiln").read_bytes() == unsigned
    reading, writing = os.pipe()
    os.write(writing, ours.private.read_bytes())
    os.close(writing)
    tool("bundle", "sign", "app.kiln", "--key", "/dev/stdin", stdin=reading)
    os.close(reading)
    sign(ours)
    assert Path("app.kiln").read_bytes() == Path("signed.kiln").read_bytes()
    assert "would overwrite" in sign(ours, "app.kiln", "-o", ours.private, status=2).stderr


def test_an_unsigned_or_foreign_bundle_is_refused_and_the_kernel_is_compiled(ours, node, tmp_path):
    assert "it is not signed" in refusal(node)
    other = Key(tmp_path, "other")
    sign(other)
    assert f"signed by {other.text}, which CUKILN_TRUST does not list" in refusal(node)
    origin, value, log = build("k.cu", env=node)
    assert (origin, value, "does not list" in log) == ("compiled", 7, True)
    assert "does not list" in python("cukiln.Bundle('app.kiln')", env=node, status=1).stderr
    assert "does not list" in tool("bundle", "verify", "app.kiln", env=node, status=1).stderr
    assert "does not list" in tool("bundle", "merge", "app.kiln", "-o", "new.kiln", env=node, status=1).stderr
    assert build("k.cu", env={**node, "CUKILN_TRUST": f"{ours.public}:{other.public}"})[0] == "bundle"


@pytest.mark.parametrize(
    "alter",
    [
        edited(".ptx.zst", lambda data: data.replace(b", 7;", b", 8;")),
        edited(".cubin.zst", lambda data: data + b"\0"),
        edited("0.json.zst", lambda data: data.replace(b"int32", b"int64")),
        edited("bundle.json", lambda data: data + b"\n"),
        edited(".sig", lambda data: data[::-1]),
        lambda members: members.update({"notes.txt": b""}),
        lambda members: members.update({"signatures/notes.txt": b""}),
        lambda members: members.update({f"signatures/{'5' * 64}.sig": bytes(64)}),
        lambda members: members.pop(member_ending(members, ".cubin.zst")),
        lambda members: members.pop(member_ending(members, ".sig")),
    ],
)
def test_an_altered_added_or_removed_member_is_refused(ours, node, alter):
    sign(ours)
    rezipped("app.kiln", lambda members: None)
    assert build("k.cu", env=node)[0] == "bundle"
    rezipped("app.kiln", alter)
    assert "cannot use the bundle" in refusal(node)
    tool("bundle", "verify", "app.kiln", env=node, status=1)


def with_crc_of(data, original):
    """`data` with its last four bytes chosen so that it has the CRC of `original`."""
    value = zlib.crc32(original) ^ 0xFFFFFFFF
    for _ in range(32):
        value = ((value ^ 0xEDB88320) << 1 | 1) if value & 0x80000000 else value << 1
    return data[:-4] + (value ^ zlib.crc32(data[:-4]) ^ 0xFFFFFFFF).to_bytes(4, "little")


def test_a_member_of_the_same_size_and_crc_is_refused_by_its_hash(ours, node):
    def forge(members):
        for name in [name for name in members if name.endswith(".cubin")]:
            members[name] = with_crc_of(members[name][::-1], members[name])

    # The members of version 1 are not compressed, so any four bytes of one can be chosen.
    sign(ours, GOLDEN / "bundle-v1.kiln", "-o", "app.kiln")
    rezipped("app.kiln", forge)
    use = "print(cukiln.Bundle('app.kiln').program('scale.cu').kernel('fill').compile('sm_80'))"
    assert "the SHA-256 is wrong" in python(use, env=node, status=1).stderr


def test_a_signature_does_not_carry_over_to_another_bundle_or_a_second_member_of_one_name(ours, node):
    sign(ours, "app.kiln", "-o", "signed.kiln")
    signed = members_of("signed.kiln")
    name = member_ending(signed, ".sig")
    tool("bundle", "create", "cukiln.toml", "--arch=compute_80", "-o", "app.kiln")
    rezipped("app.kiln", lambda members: members.update({name: signed[name]}))
    assert "does not hold" in refusal(node)
    assert "does not hold" in sign(ours, status=1).stderr

    with zipfile.ZipFile(shutil.copy("signed.kiln", "app.kiln"), "a") as archive, pytest.warns(UserWarning):
        archive.writestr("bundle.json", signed["bundle.json"])
    assert "cannot use the bundle" in refusal(node)


def test_a_bundle_that_replaces_a_signed_one_is_checked_too(ours, node):
    sign(ours, "app.kiln", "-o", "signed.kiln")
    code = """
        import shutil
        bundle = cukiln.Bundle("signed.kiln")
        kernel = bundle.program("k.cu").kernel("k")
        shutil.copy("app.kiln", "signed.kiln")
        for use in (bundle.programs, lambda: kernel.compile("sm_90")):
            try:
                use()
            except cukiln.FormatError as error:
                print(error)
    """
    assert python(code, env=node).stdout.count("it is not signed") == 2


def test_no_cache_or_other_store_is_read_or_written(ours, cache):
    assert build("k.cu")[0] == "compiled"
    shutil.copytree(cache, "shared")
    assert build("k.cu", env={"CUKILN_BUNDLES": "shared", "CUKILN_CACHE": "memory"})[0] == "disk"
    before = files_in(cache)
    code = f"""
        class Watched(cukiln.Store):
            list = get = put = lambda *arguments: print("called")
        cukiln.add_store(Watched())
        {LOAD}
        {LOAD}
        print(cukiln.stats()["store_errors"])
    """
    with socket.create_server(("127.0.0.1", 0)) as server:
        remote = f"redis://127.0.0.1:{server.getsockname()[1]}"
        env = {"CUKILN_TRUST": ours.public, "CUKILN_BUNDLES": "shared", "CUKILN_REMOTE": remote}
        assert python(code, env=env).stdout.split() == ["compiled", "memory", "0"]
        assert select.select([server], [], [], 0)[0] == []
    assert files_in(cache) == before
    assert "CUKILN_TRUST allows only signed bundles" in refusal(env)
    assert "turns off" in tool("warm", "cukiln.toml", env=env, status=2).stderr


@pytest.mark.parametrize(
    "attempt",
    [
        "del os.environ['CUKILN_TRUST']",
        "os.environ['CUKILN_TRUST'] = 'off'",
        "os.environ['CUKILN_TRUST'] = 'other.pub.pem'",
    ],
)
def test_a_library_cannot_turn_it_off(ours, node, tmp_path, attempt):
    sign(Key(tmp_path, "other"))
    build("k.cu")
    assert python(f"{attempt}\n{LOAD}", env=node).stdout == "compiled\n"


def test_configure_cannot_set_it_and_setting_it_late_forgets_what_was_unsigned(ours):
    with pytest.raises(cukiln.ArgumentError, match="CUKILN_TRUST"):
        cukiln.configure(trust=None)
    build("k.cu")
    code = f"{LOAD}\nos.environ['CUKILN_TRUST'] = 'ours.pub.pem'\n{LOAD}\nos.remove('ours.pub.pem')\ncukiln.configure(log=0)\n{LOAD}"
    assert python(code).stdout.split() == ["disk", "compiled", "memory"]


def test_a_file_of_keys_may_be_saved_in_any_way(ours, node, tmp_path):
    sign(ours)
    text = "\ufeff# The build's keys\n\n" + Key(tmp_path, "other").public.read_text() + "\n" + ours.public.read_text()
    path = write(tmp_path / "clés de test.pem", text.replace("\n", "\r\n"))
    assert build("k.cu", env={**node, "CUKILN_TRUST": path})[0] == "bundle"


def test_a_wrong_key_is_an_error_that_names_the_cause(ours, node, tmp_path):
    other_kind = Key(tmp_path, "ed448", "ed448")
    for value, cause in [
        ("absent.pem", "there is no file"),
        (":", "names no file"),
        ("$KEYS/ours.pem", "no shell has expanded"),
        (ours.private, "holds a private key"),
        (other_kind.public, "other than an Ed25519 public key"),
        ("k.cu", "BEGIN PUBLIC KEY"),
        (write(tmp_path / "cut.pem", ours.public.read_text()[:50]), "is damaged"),
    ]:
        assert cause in tool("compile", "k.cu", "--arch=sm_90", env={**node, "CUKILN_TRUST": value}, status=2).stderr
    for key, cause in [
        ("absent.pem", "No such file"),
        (ours.public, "no private key"),
        (other_kind.private, "Ed25519"),
    ]:
        assert cause in tool("bundle", "sign", "app.kiln", "--key", key, status=1).stderr
    secret = ours.private.read_text()
    assert secret.splitlines()[1] not in tool("bundle", "sign", "app.kiln", f"--key={secret}", status=2).stderr


def test_the_golden_signed_bundle_holds_and_one_of_version_1_can_be_signed(ours):
    use = "print(cukiln.Bundle({!r}).program('scale.cu').kernel('fill').compile('sm_80').origin)"
    golden = use.format(str(GOLDEN / "bundle-v3.kiln"))
    assert python(golden, env={"CUKILN_TRUST": GOLDEN / "bundle-v3.pub.pem"}).stdout == "bundle\n"
    sign(ours, GOLDEN / "bundle-v1.kiln", "-o", "old.kiln")
    assert python(use.format("old.kiln"), env={"CUKILN_TRUST": ours.public}).stdout == "bundle\n"
