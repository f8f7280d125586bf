"""Asks nvcc which kernels each file of the corpus has, and writes them to corpus_kernels.json.

It takes a pattern for the files to ask about. A file counts only if nvcc compiles it and it has a kernel of its own.
Of each template, one instance is kept.
"""

import concurrent.futures
import json
import os
import re
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

from common import HERE
from corpus_packages import GROUPS
from sources import FOLDER

LIST = HERE / "corpus_kernels.json"
KERNELS_PER_FILE = 6

# Host code launches these through a library, or no expression can name them.
NOT_ITS_OWN = re.compile(r"^(cub|thrust|at|at_cuda_detail)::|\{lambda|\{unnamed|__nv_h?dl_wrapper|\)::")
# A function template's instance as an argument is demangled with its signature: &(void copy<float>(char*)).
FUNCTION_ARGUMENT = re.compile(r"&\([\w: ]+? ([\w:]+<[^()]*>)\([^()]*\)\)")
UNNAMED_NAMESPACE = re.compile(r"\(anonymous namespace\)::|_INTERNAL_\w+::")


def host_include_dirs():
    import torch.utils.cpp_extension

    return [*torch.utils.cpp_extension.include_paths(), sysconfig.get_path("include")]


def ptx_of(package, source, host_dirs):
    """None if nvcc refuses the file."""
    folders = [f"-I{folder}" for folder in [*package.include_dirs(source), *host_dirs]]
    command = ["nvcc", "-arch=sm_90a", "-ptx", "--Ofast-compile=max", *package.flags.split(), *folders, source]
    with tempfile.TemporaryDirectory() as scratch:
        output = Path(scratch, "kernels.ptx")
        result = subprocess.run([*command, "-o", output], capture_output=True)
        return output.read_text() if result.returncode == 0 else None


def size_of(parameter):
    """Of `.param .u32 n` or `.param .align 8 .b8 params[64]`, in bytes."""
    bits, count = re.search(r"\.[bfsu](\d+) [^\[]*(?:\[(\d+)\])?", parameter).groups()
    return int(bits) // 8 * int(count or 1)


def last_outside_brackets(text, letters):
    """The index of the last of `letters` that no brackets enclose, or -1."""
    depth = 0
    for index in reversed(range(len(text))):
        depth += (text[index] in ")>") - (text[index] in "(<")
        if depth == 0 and text[index] in letters:
            return index
    return -1


def split_signature(demangled):
    """Gives "ns::f<int>" and "(int*)" for "void ns::f<int>(int*)"."""
    text = FUNCTION_ARGUMENT.sub(r"&\1", UNNAMED_NAMESPACE.sub("", demangled))
    parameters = last_outside_brackets(text, "(") if text.endswith(")") else len(text)
    return text[last_outside_brackets(text[:parameters], " ") + 1 : parameters], text[parameters:]


def kernels_in(ptx):
    """The expression for each kernel that is kept, with the sizes of its parameters."""
    entries = re.findall(r"\.entry (\w+)\(([^)]*)\)", ptx)
    symbols = "\n".join(symbol for symbol, _ in entries)
    demangled = subprocess.check_output(["c++filt", "--no-recurse-limit"], input=symbols, text=True)
    instances = {}
    for line, (_, parameters) in zip(demangled.splitlines(), entries, strict=True):
        name, types = split_signature(line)
        if not NOT_ITS_OWN.search(name):
            sizes = [size_of(parameter) for parameter in parameters.split(",") if parameter.strip()]
            instances.setdefault(name.partition("<")[0], []).append((name, types, sizes))
    kept = {}
    for group in list(instances.values())[:KERNELS_PER_FILE]:
        # The longest name tends to have the narrow floats, which ask the most of the headers.
        name, types, sizes = max(group, key=lambda instance: (len(instance[0]), instance))
        is_overloaded = sum(other[0] == name for other in group) > 1 or len({len(other[2]) for other in group}) > 1
        kept[f"static_cast<void (*){types}>(&{name})" if is_overloaded else name] = sizes
    return kept


def main(only=""):
    listed = json.loads(LIST.read_text())
    host_dirs = host_include_dirs()
    files = [(package, source) for group in GROUPS.values() for package in group for source in package.files()]
    files = [(package, source) for package, source in files if re.search(only, str(source))]
    with concurrent.futures.ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for (_, source), ptx in zip(files, pool.map(lambda file: ptx_of(*file, host_dirs), files), strict=True):
            name = str(source.relative_to(FOLDER.resolve()))
            listed[name] = kernels_in(ptx or "")
            print(f"{name}: {'refused' if ptx is None else len(listed[name])}", flush=True)
    save(listed)


def save(listed):
    lines = [f"{json.dumps(name)}: {json.dumps(kernels)}" for name, kernels in sorted(listed.items()) if kernels]
    LIST.write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
