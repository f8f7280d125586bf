"""Runs benchmarks, each in a process of its own, and writes their rows to a JSON file. With no names, runs them all."""

import argparse
import importlib
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from common import COMMAND, HERE, run, table

FROM_PYPI = ["reuse", "restart", "cubins", "identity", "corpus", "extension_corpus", "layer_norm"]
NAMES = [
    "launch",
    "other_arrays",
    "operator_cost",
    "start",
    "stores",
    "bundles",
    "warm",
    "growth",
    "interfaces",
    "extension",
    "kernel_file",
    "stylegan",
    "norm",
    "serving",
    "attention",
    "delta_rule",
]


def machine():
    report = json.loads(run(COMMAND, "doctor", "--json"))
    gpu = f"{report['devices'][0]['name']}, " if report["devices"] else ""
    return f"{gpu}{len(os.sched_getaffinity(0))} cores, NVRTC {report['toolchain']['version']}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "names",
        nargs="*",
        metavar="NAME",
        help=", ".join(NAMES) + f"; or {', '.join(FROM_PYPI)}, which need PyPI and are run only by name",
    )
    parser.add_argument(
        "-o", type=Path, default=HERE / "results.json", help="the other benchmarks' rows in it are kept"
    )
    parser.add_argument("--here", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - {*NAMES, *FROM_PYPI}:
        parser.error(f"there is no benchmark {', '.join(unknown)}")
    if arguments.here:
        arguments.o.write_text(json.dumps(importlib.import_module(arguments.names[0]).measure()))
        return
    results = json.loads(arguments.o.read_text()) if arguments.o.exists() else {}
    failed = []
    for name in arguments.names or NAMES:
        start = time.monotonic()
        with tempfile.TemporaryDirectory() as folder:
            rows = Path(folder) / "rows.json"
            if (
                subprocess.run(
                    [sys.executable, __file__, name, "--here", "-o", rows],
                    env={**os.environ, "CUKILN_CACHE_DIR": folder, "TORCHINDUCTOR_CACHE_DIR": folder},
                ).returncode
                != 0
            ):
                failed.append(name)
                continue
            results[name] = {
                "machine": machine(),
                "rows": json.loads(rows.read_text(), parse_float=lambda text: float(f"{float(text):.4g}")),
            }
        print(
            f"{name}: {results[name]['machine']}; took {time.monotonic() - start:.0f} s\n{table(results[name]['rows'])}",
            flush=True,
        )
        arguments.o.write_text(json.dumps(results, indent=1, ensure_ascii=False) + "\n")
    sys.exit(f"failed: {', '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main()
