"""Draws the tables and the chart of the docs from results.json. With --check, it fails if the tables are out of date.

A table stands between `<!-- NAME -->` and `<!-- end -->`, where NAME is a benchmark's, or `headline`.
"""

import json
import re
import sys

from common import HERE, table

RESULTS = json.loads((HERE / "results.json").read_text())
PAGES = [HERE.parent / "README.md", HERE.parent / "docs" / "benchmarks.md"]


def row(benchmark, start):
    return next(row for row in RESULTS[benchmark]["rows"] if next(iter(row.values())).startswith(start))


def build_times(start):
    """The cells for cukiln and for torch's builder, of one row of the benchmark of an extension."""
    times = row("extension", start)
    usual, best = times["`cpp_extension.load`"], times["the same, fewest headers"]
    return f"{times['cukiln']:.2g} s", f"torch {usual:.0f} s, or {best:.0f} s with the fewest headers"


def headline():
    ours, cupy, core = (row("start", name)["warm ms"] for name in ("cukiln", "CuPy", "cuda.core"))
    launches = [row("launch", name)["of bare"] for name in ("cukiln, Python", "CuPy", "cuda.core")]
    rows = [
        ("An extension, from an empty cache to its first result", *build_times("A cold build")),
        ("From an edit of its kernel to the result", *build_times("An edit")),
        (
            "A kernel's first call in a new process, cache warm",
            f"{ours:.1f} ms",
            f"CuPy {cupy:.0f} ms, cuda.core {core:.1f} ms",
        ),
        (
            "A launch from Python, every check on",
            f"{launches[0]:.2f}× a bare driver call",
            f"CuPy {launches[1]:.2f}×, cuda.core {launches[2]:.2f}×",
        ),
    ]
    return table([dict(zip([RESULTS["launch"]["machine"], "cukiln", "Beside"], cells, strict=True)) for cells in rows])


def block(found):
    name = found[1]
    if name != "headline" and name not in RESULTS:
        return f"<!-- {name} -->\n`./dev bench {name}` has not been run.\n<!-- end -->"
    body = headline() if name == "headline" else f"{RESULTS[name]['machine']}.\n\n{table(RESULTS[name]['rows'])}"
    return f"<!-- {name} -->\n{body}<!-- end -->"


def draw_chart():
    from matplotlib import pyplot

    pyplot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "cukiln", "font.size": 9})
    *extensions, _ = RESULTS["extension_corpus"]["rows"]
    compared = sorted((row for row in extensions if "times sooner" in row), key=lambda row: row["times sooner"])
    ours = [row["first result s"] for row in compared]
    theirs = [row["first result s"] * row["times sooner"] for row in compared]
    figure, axis = pyplot.subplots(figsize=(8, 0.4 * len(compared) + 0.6), layout="constrained")
    for label, seconds, shift, colour in [
        ("torch's builder", theirs, 0.2, "#9aa0a6"),
        ("cukiln", ours, -0.2, "#c8501e"),
    ]:
        places = [place + shift for place in range(len(compared))]
        axis.bar_label(axis.barh(places, seconds, 0.4, color=colour, label=label), fmt="%.1f", padding=3)
    axis.set_yticks(range(len(compared)), [row["extension"] for row in compared])
    axis.set(title="Seconds from an empty cache to an unchanged extension's first result", xticks=[], xmargin=0.42)
    axis.spines[["top", "right", "bottom"]].set_visible(False)
    axis.legend(loc="lower right", frameon=False)
    figure.savefig(HERE.parent / "docs" / "chart.svg", metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    texts = {page: re.sub(r"<!-- (\w+) -->\n.*?<!-- end -->", block, page.read_text(), flags=re.S) for page in PAGES}
    if "--check" in sys.argv:
        sys.exit(
            any(page.read_text() != text for page, text in texts.items())
            and "the docs differ from results.json; run ./dev report"
        )
    for page, text in texts.items():
        page.write_text(text)
    draw_chart()
