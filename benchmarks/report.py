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


def headline():
    ours, cupy = (row("start", name) for name in ("cukiln", "CuPy"))
    launch, extension = row("launch", "cukiln, Python"), RESULTS["kernel_file"]["rows"][0]
    norms = [
        row["% of copy"] for row in RESULTS["norm"]["rows"] if "% of copy" in row and "backward" not in row["case"]
    ]
    rows = [
        (
            "A launch from Python, every check on",
            f"{launch['of bare']:.2f}× a bare driver call",
            f"CuPy {row('launch', 'CuPy')['of bare']:.2f}×",
        ),
        ("First call in a new process, cache warm", f"{ours['warm ms']:.1f} ms", f"CuPy {cupy['warm ms']:.0f} ms"),
        (
            "An unchanged extension file to its first result",
            f"{extension['cukiln s']:.1f} s",
            f"`cpp_extension.load` {extension['`cpp_extension.load` s']:.0f} s",
        ),
        ("Fused norms, forward", f"{min(norms):.0f} to {max(norms):.0f}% of copy bandwidth", ""),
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
    figure, axes = pyplot.subplots(1, 2, figsize=(9, 2.4), layout="constrained")
    panels = [("launch", "µs", "Host time of one launch, µs"), ("start", "warm ms", "First call with a warm cache, ms")]
    for axis, (name, column, title) in zip(axes, panels, strict=True):
        values = {next(iter(row.values())): row[column] for row in RESULTS[name]["rows"] if column in row}
        labels = sorted((label for label in values if "import" not in label), key=values.get, reverse=True)
        colours = ["#c8501e" if "cukiln" in label else "#9aa0a6" for label in labels]
        axis.bar_label(axis.barh(labels, [values[label] for label in labels], color=colours), fmt="%.1f", padding=3)
        axis.set(title=title, xticks=[], xmargin=0.15)
        axis.spines[["top", "right", "bottom"]].set_visible(False)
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
