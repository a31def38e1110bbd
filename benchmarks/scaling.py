"""What ten times the input costs, in time and in memory."""

import shutil
import sys
import tempfile
import tracemalloc
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import joblib
import numpy as np

import avlib
from avlib import Clip, cached
from avlib.data import Corpus, join_clips
from avlib.features import AppearanceModel, add_noise, log_filterbank
from avlib.recognition import DIGITS
from benchmarks.processes import ROOT, empty_cache, run_cold
from benchmarks.timing import cpu_seconds, duration
from benchmarks.videos import joined_video

METHODS = {
    AppearanceModel: "transform",
    avlib.VisualWiener: "enhance",
    avlib.AudioVisualEnhancer: "enhance",
    avlib.TemplateMatcher: "find_digits",
    avlib.MultiStreamRecognizer: "transcribe",
}


def cost(call: Callable[[Any], Any], argument: Any) -> tuple[float, float]:
    """Return the CPU seconds, and the most MB that Python and numpy hold on top of the input."""
    tracemalloc.start()
    seconds, _ = cpu_seconds(lambda: call(argument) is None)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return seconds, peak / 1e6


def compared(name: str, small: Sequence[float], large: Sequence[float]) -> tuple[str, ...]:
    """Format the seconds and the MB that two inputs cost."""
    time, memory = np.divide(large, small)
    return name, duration(large[0]), f"{time:.1f}", f"{large[1]:.0f} MB", f"{memory:.1f}"


def row(name: str, call: Callable[[Any], Any], small: Any, large: Any) -> tuple[str, ...]:
    """Compare a call's cost on two inputs."""
    return compared(name, cost(call, small), cost(call, large))


def command_row(name: str, command: Callable[[Path], list], small: Path, large: Path) -> tuple[str, ...]:
    """Compare a command's cost on two files or folders."""
    return compared(name, *(run_cold([sys.executable, *command(path)])[:2] for path in (small, large)))


def evaluate_afresh(clips: Sequence[Clip]) -> None:
    """Score the pretrained enhancer in this process, with no scores in the cache."""
    with empty_cache(), joblib.parallel_config(n_jobs=1):
        avlib.evaluate(avlib.AudioVisualEnhancer.pretrained(), clips, "white", 5)


def copies(folder: Path, files: Iterable[Path]) -> Path:
    """Copy files into a new folder, under numbered names."""
    folder.mkdir()
    for number, file in enumerate(files):
        shutil.copy(file, folder / f"{number}{file.suffix}")
    return folder


def on_files(corpus: Corpus, few: list[Clip], scratch: Path) -> Iterator[tuple[str, ...]]:
    """Yield the rows whose inputs are files."""
    sets = enumerate((few, corpus.train))
    models = [cached(avlib.TemplateMatcher().fit, clips).save(scratch / f"{n}.avlib") for n, clips in sets]
    yield row("`load_model`", avlib.load_model, *models)
    handed_in = (copies(scratch / f"class{n}", [ROOT / "book/08-dtw.ipynb"] * n) for n in (3, 30))
    yield command_row("`scripts/mark.py`", lambda folder: ["scripts/mark.py", folder], *handed_in)
    if corpus.simulated:
        return  # it has no video files
    videos = [joined_video(scratch / f"{n}.mp4", corpus.test[:n]) for n in (2, 20)]
    model = cached(avlib.MultiStreamRecognizer().fit, corpus.train).save(scratch / "recognizer.avlib")
    options = {"enhance": [scratch / "out.mp4", "--force"], "transcribe": ["--model", model], "faces": []}
    for name, rest in options.items():
        yield command_row(f"`avlib {name}`", lambda v, n=name, r=rest: ["-m", "avlib", n, v, *r], *videos)
    sources = [clip.sources[0].path for clip in corpus.train]
    folders = (copies(scratch / f"clips{n}", sources[:n]) for n in (4, 40))
    yield command_row("`avlib train`", lambda f: ["-m", "avlib", "train", f, f"{f}.avlib"], *folders)


def measure(corpus: Corpus) -> Iterator[tuple[str, ...]]:
    """Yield the table."""
    yield "Call", "Time on the large input", "Times the small one's", "Memory", "Times the small one's"
    clips = [add_noise(join_clips(corpus.test[:count]), "white", 10) for count in (1, 10)]
    takes = ([clip for clip in corpus.train if digit in clip.text.split()] for digit in DIGITS)
    few = [clip for spoken in takes for clip in spoken[:2]]
    log_filterbank(clips[0].audio)
    yield row("`log_filterbank`", lambda clip: log_filterbank(clip.audio), *clips)
    for model, method in METHODS.items():
        call = getattr(cached(model().fit, corpus.train), method)
        call(clips[0])
        yield row(f"`{model.__name__}.{method}`", call, *clips)
        yield row(f"`{model.__name__}.fit`", model().fit, few, corpus.train)
    yield row("`evaluate`", evaluate_afresh, corpus.test[:5], corpus.test[:50])
    with tempfile.TemporaryDirectory() as scratch:
        yield from on_files(corpus, few, Path(scratch))
