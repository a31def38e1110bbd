"""Run the benchmarks on the book's corpus, and rewrite the tables of the speed page."""

import argparse
import datetime
import importlib
import platform
import re
from pathlib import Path

import joblib
from threadpoolctl import threadpool_info

import avlib

PARTS = ("peers", "scaling", "cluster", "commands", "waits")


def main() -> None:
    """Each part's `measure` yields a table's header, and then its rows."""
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("parts", nargs="*", default=PARTS, help=f"any of {', '.join(PARTS)}")
    parts, corpus = parser.parse_args().parts, avlib.load_corpus()
    blas = next((pool.get("architecture") for pool in threadpool_info() if pool["user_api"] == "blas"), None)
    processor = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text("utf-8"))[:1]
    machine = ", ".join([f"{platform.system()} {platform.machine()}", *processor])
    machine += f", {joblib.cpu_count()} cores, Python {platform.python_version()}, BLAS kernels for {blas}"
    for part in parts:
        lines, module = [], importlib.import_module(f"benchmarks.{part}")
        footer = (
            f"Measured on {datetime.date.today()} with {getattr(module, 'TALKER', corpus.talker)}: {machine}."
        )
        for row in module.measure(corpus):
            lines.append(f"| {' | '.join(row)} |")
            print(lines[-1], flush=True)
        lines.insert(1, "|---" * len(row) + "|")
        (Path(__file__).parent / "results" / f"{part}.md").write_text(
            "\n".join([*lines, "", footer, ""]), "utf-8"
        )


if __name__ == "__main__":
    main()
