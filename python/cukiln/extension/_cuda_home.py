"""A CUDA_HOME for a machine with no toolkit, made of links to the wheels that came with torch.

cukiln needs none. But a setup.py or a loader often builds no kernels unless it finds one, and runs its nvcc to learn the
version of CUDA.
"""

from __future__ import annotations

import hashlib
import os
import shutil
import tempfile
from pathlib import Path

import cukiln

_STAND_IN_NVCC = Path(cukiln.__file__).parent / "libexec" / "cukiln" / "nvcc"


def _wheel_folders(major: str) -> list[Path]:
    """The folders with an `include` and a `lib`, that of the CUDA runtime first."""
    roots = [Path(path, "nvidia") for path in cukiln._package_dirs().split(":")]
    folders = [folder for root in roots for folder in sorted(root.glob("*/lib"))]
    return sorted(
        (folder.parent for folder in folders), key=lambda folder: not (folder / f"lib/libcudart.so.{major}").exists()
    )


def _fill(home: Path, version: str, wheels: list[Path]) -> None:
    (home / "bin").mkdir()
    (home / "bin" / "nvcc").symlink_to(_STAND_IN_NVCC)
    (home / "version.txt").write_text(f"CUDA Version {version}.0\n")
    (home / "lib64").mkdir()
    if wheels:
        (home / "wheel").symlink_to(wheels[0])
        (home / "include").symlink_to(wheels[0] / "include")
    for library in (library for wheel in wheels for library in sorted(wheel.glob("lib/lib*"))):
        stem, is_shared, _ = library.name.partition(".so")
        for name in {library.name, stem + is_shared}:
            if not (home / "lib64" / name).is_symlink():
                (home / "lib64" / name).symlink_to(library)


def _make_home(parent: str, version: str) -> str:
    """Its path stays the same from run to run, since it ends up among the flags of builds."""
    wheels = _wheel_folders(version.partition(".")[0])
    contents = repr([version, _STAND_IN_NVCC, *(sorted(wheel.glob("lib/*")) for wheel in wheels)])
    home = Path(parent, f"cuda-{version}-{hashlib.sha256(contents.encode()).hexdigest()[:16]}")
    if not home.exists():
        with tempfile.TemporaryDirectory(dir=parent) as scratch:
            draft = Path(scratch, "home")
            draft.mkdir()
            _fill(draft, version, wheels)
            try:
                draft.rename(home)
            except OSError:
                # Another process may have been first.
                if not home.exists():
                    raise
    return str(home)


def provide_cuda_home() -> None:
    """Gives torch's builder and the environment a CUDA_HOME with an nvcc, unless they have one."""
    import torch
    from torch.utils import cpp_extension

    known = cpp_extension.CUDA_HOME
    if torch.version.cuda is None or (known is not None and os.path.exists(os.path.join(known, "bin", "nvcc"))):
        return
    try:
        home = _make_home(cpp_extension._get_build_directory("cukiln", verbose=False), torch.version.cuda)
    except OSError:
        # The home folder of a container may be read-only.
        home = _make_home(tempfile.mkdtemp(prefix="cukiln-"), torch.version.cuda)
    cpp_extension.CUDA_HOME = os.environ["CUDA_HOME"] = home
    if shutil.which("nvcc") is None:
        os.environ["PATH"] = os.pathsep.join([os.environ.get("PATH", os.defpath), os.path.join(home, "bin")])
