"""Keys from the `openssl` command, and bundles that are signed with them or altered."""

import subprocess
import tempfile
import zipfile
from pathlib import Path

from support import finish, start, tool


def openssl(*arguments, **options):
    return finish(start(["openssl", *arguments], **options)).stdout


class Key:
    def __init__(self, folder, name, algorithm="ed25519"):
        self.private, self.public = Path(folder, f"{name}.pem"), Path(folder, f"{name}.pub.pem")
        openssl("genpkey", "-algorithm", algorithm, "-out", self.private)
        openssl("pkey", "-in", self.private, "-pubout", "-out", self.public)
        self.text = self.public.read_text().splitlines()[1]


def members_of(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def rezipped(path, change):
    members = members_of(path)
    change(members)
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in members.items():
            archive.writestr(name, data)


def member_ending(members, suffix):
    return next(name for name in members if name.endswith(suffix))


def zstd(data, *arguments):
    return subprocess.run(["zstd", "-c", *arguments], input=data, capture_output=True, check=True).stdout


def edited(suffix, edit):
    """A change for `rezipped`, of the bytes in a member that has no base."""

    def change(members):
        name = member_ending(members, suffix)
        if not name.endswith(".zst"):
            return members.update({name: edit(members[name])})
        data = edit(zstd(members[name], "-d"))
        members[name] = zstd(data, f"--stream-size={len(data)}")

    return change


def extracted(path):
    with tempfile.TemporaryDirectory() as folder:
        files = map(Path, tool("bundle", "extract", path, "-o", folder).stdout.splitlines())
        return {str(file.relative_to(folder)): file.read_bytes() for file in files}
