"""Fetches the files of a release on PyPI, without building or installing it.

Run by itself, it takes the releases whose wheels are to be unpacked.
"""

import re
import shutil
import subprocess
import sys
import tempfile
import venv
import zipfile
from pathlib import Path

FOLDER = Path(__file__).resolve().parent.parent / "build" / "corpus"

# libcu++'s headers and Eigen's have no suffix.
SOURCE_NAME = re.compile(r".*\.(cu|cuh|cuinl|h|hh|hu|hpp|hxx|inl|inc|ipp|tpp|def|c|cc|cpp|jinja)|[^.]+")


def pip_download(release, scratch, *flags):
    """Runs pip for an environment that has no build tools, so that no setup.py is run."""
    venv.create(scratch / "empty")
    requirement = "==".join(release.rsplit("-", 1))
    command = [sys.executable, "-m", "pip", "--python", scratch / "empty", "download", "--no-deps", *flags, requirement]
    return subprocess.run(["env", f"TMPDIR={scratch}", *command], cwd=scratch, capture_output=True, text=True)


def unpack_source_package(release, scratch):
    # pip stops when it cannot build the package's metadata, and leaves the unpacked files.
    result = pip_download(release, scratch, "--no-binary=:all:", "--no-build-isolation", "--no-clean")
    return next(scratch.glob("pip-download-*/*/PKG-INFO"), None), result


def unpack_wheel(release, scratch):
    result = pip_download(release, scratch, "--only-binary=:all:")
    for wheel in scratch.glob("*.whl"):
        with zipfile.ZipFile(wheel) as archive:
            archive.extractall(scratch / "wheel", filter(is_source, archive.namelist()))
    return next(scratch.glob("wheel/*.dist-info"), None), result


def is_source(path):
    return SOURCE_NAME.fullmatch(Path(path).name) is not None


def other_files(folder, names):
    return [name for name in names if not is_source(name) and not Path(folder, name).is_dir()]


def download(release, target, unpack, ignore):
    if not target.exists():
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=FOLDER) as scratch:
            metadata, result = unpack(release, Path(scratch))
            if metadata is None:
                raise RuntimeError(f"pip could not download {release}:\n{result.stderr}")
            shutil.copytree(metadata.parent, Path(scratch, "sources"), ignore=ignore).rename(target)
    return target.resolve()


def fetch(release, unpack=unpack_source_package):
    """The folder with the C++ and CUDA files of `release`, such as "gsplat-1.5.3". They are downloaded once."""
    return download(release, FOLDER / release, unpack, other_files)


def fetch_whole(release):
    """The folder with every file of a source package."""
    return download(release, FOLDER / "whole" / release, unpack_source_package, None)


if __name__ == "__main__":
    for name in sys.argv[1:]:
        fetch(name, unpack_wheel)
