"""Runs the code of a page of the docs, in order, in the working directory: `python pages.py PAGE [--no-gpu]`.

A block that opens with a comment naming a file is saved as that file, and C++ is checked by the compiler. `sh` blocks
and `python` blocks are run; with no GPU, the Python of a page that needs one is only parsed.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import cukiln

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/**/*.md"))]


def blocks_of(page):
    return re.findall(r"^```(\w+)\n(.*?)^```$", page.read_text(), re.M | re.S)


def needs_gpu(page):
    return any(language == "python" and ('"cuda"' in text or "grid=" in text) for language, text in blocks_of(page))


def run_page(page, has_gpu):
    package, names = Path(cukiln.cmake_prefix_path), {}
    os.environ["PATH"] = f"{package / 'bin'}:{os.environ['PATH']}"
    # The README names an example by its path in a checkout.
    if not Path("examples").exists():
        Path("examples").symlink_to(ROOT / "examples")
    for language, text in blocks_of(page):
        if file := re.match(r"(?://|#) ([\w.]+\.(?:cu|cuh|cpp|toml|json))\n", text):
            Path(file[1]).write_text(text)
            if language == "cpp" and not has_gpu:
                subprocess.run(["g++", "-std=c++20", "-fsyntax-only", f"-I{package / 'include'}", file[1]], check=True)
        elif language == "sh":
            subprocess.run(["bash", "-ec", text], check=True)
        elif language == "python":
            code = compile(text, page.name, "exec")
            if has_gpu or not needs_gpu(page):
                exec(code, names)


if __name__ == "__main__":
    run_page(Path(sys.argv[1]), "--no-gpu" not in sys.argv)
