"""Builds the [[extension]] of a manifest. The `cukiln` command runs this module, since only Python knows its torch."""

from __future__ import annotations

import sys
from typing import Any

from cukiln import _core
from cukiln.extension._import import import_extension
from cukiln.extension._load import build, default_build_directory, environment_fields, load_fields


def _fields(declared: dict[str, Any], archs: str = "") -> dict[str, Any]:
    names = (
        "name",
        "sources",
        "extra_cflags",
        "extra_cuda_cflags",
        "extra_ldflags",
        "extra_include_paths",
        "with_cuda",
    )
    fields = load_fields(**{name: declared[name] for name in names})
    return (
        fields
        | environment_fields(archs)
        | {name: declared[name] for name in ("source_flags", "working_dir", "bundles")}
    )


def load_declared(declared: dict[str, Any]) -> Any:
    """What `Manifest.extension` returns."""
    name = declared["name"]
    return import_extension(
        name, build(**_fields(declared)), default_build_directory(name), declared["is_python_module"]
    )


def build_declared(declared: dict[str, Any], archs: list[str]) -> _core.Extension:
    """Builds it for `precompile`, and loads nothing."""
    return build(**_fields(declared, ";".join(archs)))


def _main(manifest: str, name: str, recording: str, jobs: str, *archs: str) -> None:
    try:
        fields = _fields(_core.declared_extension(manifest, name), ";".join(archs))
        _core.record_extension(recording, **fields | {"jobs": int(jobs) or fields["jobs"]})
    except (_core.Error, ImportError) as error:
        sys.exit(f"cukiln: {error}")


if __name__ == "__main__":
    _main(*sys.argv[1:])
