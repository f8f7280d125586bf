"""What the tests of reuse share."""

import json

from support import python

SPARE_MEMBERS = "".join(f"__device__ int times{n}(int c) const {{ return a * c + b * {n}; }} " for n in range(2))
#: Enough declarations to be worth keeping, which still parse in a tenth of a second.
COSTLY = "".join(
    f"struct S{i} {{ int a, b; __device__ int sum(int c) const {{ return a + b + c + {i}; }} {SPARE_MEMBERS}}};\n"
    for i in range(700)
)
REUSED = "with its headers already parsed"

SCRIPT = """
import hashlib, json
for path, name, options in json.loads({cases!r}):
    try:
        binary = cukiln.Program.from_file(path, **options).kernel(name).compile({arch!r})
        print(json.dumps([hashlib.sha256(binary.data).hexdigest(), binary.key, binary.symbol, binary.log]))
    except cukiln.CompileError as error:
        print(json.dumps(["failed", str(error)]))
    print("next", file=sys.stderr)
"""


def compile_all(*cases, arch="sm_80", **env):
    """Compiles in a new process. For each case, returns all that came of it, and whether it reused parsed headers."""
    cases = [(str(path), name, options[0] if options else {}) for path, name, *options in cases]
    result = python(SCRIPT.format(cases=json.dumps(cases), arch=arch), env={"CUKILN_LOG": 1, **env})
    logs = result.stderr.split("next\n")[:-1]
    return [json.loads(line) for line in result.stdout.splitlines()], [REUSED in log for log in logs]


def without_reuse(*cases, **options):
    results, reused = compile_all(*cases, CUKILN_REUSE=0, CUKILN_CACHE="memory", **options)
    assert not any(reused)
    return results
