"""Text, pictures and sliders that look the same in Jupyter and on the built page."""

import io
from collections.abc import Callable, Iterable
from html import escape

import matplotlib.pyplot as plt
from IPython.display import HTML, Markdown, display
from matplotlib.figure import Figure
from PIL import Image

from avlib.data.corpus import GRID_TALKER, Corpus
from avlib.data.media.player import OWN_KEYS, data_url

DPI = 130
TRACK = "width:min(14em,45vw);margin:0 0.5em;vertical-align:middle"
# Show the chosen frame and hide the others. It is inline, so the page needs no script file and no kernel.
SHOW_FRAME = (
    "const box = this.closest('.avlib-slider');"
    "box.querySelectorAll('.avlib-frame').forEach((frame, index) => {"
    "frame.hidden = index != this.value;"
    "if (frame.hidden) frame.querySelectorAll('audio, video').forEach(player => player.pause());"
    "else box.querySelector('output').value = this.ariaValueText = frame.dataset.value; });"
)


def say(text: str) -> None:
    """Show a paragraph of Markdown with computed numbers in it. Tags and images in it stay text."""
    display(Markdown(" ".join(text.split()).replace("<", "&lt;").replace("](", "]\\(")))


def introduce(corpus: Corpus) -> None:
    """Say which talker a page's results come from."""
    text = (
        f"**This run uses {corpus.talker}**: {len(corpus.train)} training and {len(corpus.test)} test clips."
    )
    if corpus.simulated:
        text += " The voice is synthetic and the mouth is drawn. Run `make grid` for real video."
    elif corpus.talker == GRID_TALKER:
        text += (
            " The recordings and word timings are by Cooke, Barker, Cunningham and Shao (2006), CC BY 4.0."
        )
    if corpus.unused:
        text += f" The split leaves {len(corpus.unused)} further clips unused."
    say(f"> {text}")


def show(figure: Figure, alt: str) -> HTML:
    """Close a figure and return it as a picture, with `alt` for readers who cannot see it."""
    raw, packed = io.BytesIO(), io.BytesIO()
    figure.savefig(raw, format="png", dpi=DPI, facecolor="white", pil_kwargs={"compress_level": 0})
    plt.close(figure)
    Image.open(raw).convert("RGB").save(packed, "webp", quality=80, method=2)
    source = data_url("image/webp", packed)
    return HTML(f'<img class="avlib-figure" width="700" alt="{escape(alt)}" src="{source}">')


def slider[Value](
    draw: Callable[[Value], HTML | Iterable[HTML]], label: str, values: Iterable[Value], start: Value
) -> None:
    """Show an interactive figure: the same one in Jupyter and on the built page.

    Every position is drawn beforehand, so it answers at once and needs no kernel. A notebook that Jupyter
    does not trust shows the starting position alone.

    Parameters
    ----------
    draw : callable
        Takes a value, and returns what `show` or `players` returns, or several of those.
    label : str
        What the slider sets, with its unit.
    values : iterable
    start
        The value shown first.
    """
    values = list(values)
    names = [f"{value:g}" if isinstance(value, float) else str(value) for value in values]
    drawn = map(draw, values)
    frames = ["".join(part.data for part in ([one] if isinstance(one, HTML) else one)) for one in drawn]
    first = values.index(start)

    html = (
        f'<div class="avlib-slider"><label>{escape(label)} '
        f'<input type="range" min="0" max="{len(frames) - 1}" value="{first}" style="{TRACK}" {OWN_KEYS} '
        f'aria-valuetext="{escape(names[first])}" autocomplete="off" oninput="{SHOW_FRAME}">'
        f"</label> <output>{escape(names[first])}</output>"
    )
    for index, (name, frame) in enumerate(zip(names, frames, strict=True)):
        hidden = "" if index == first else ' hidden="hidden"'  # Jupyter's sanitiser drops a bare one
        html += f'<div class="avlib-frame" data-value="{escape(name)}"{hidden}>{frame}</div>'
    display({"text/html": html + "</div>", "text/plain": f"Slider: {label}"}, raw=True)
