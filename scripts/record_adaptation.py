"""Adapt the enhancer for longer than a reader of chapters 12 and 14 should wait, for the recorded run.

The clips and noises are those of the two chapters, so that these rows stand beside theirs.
"""

import avlib
from avlib.teaching import record

COUNTS = (50, 200)  # of training clips, beyond chapter 14's


def main() -> None:
    """Record the rows that the chapters show with ``steps = None``, and with larger `counts`."""
    corpus = avlib.load_corpus()
    by_count = {f"{n} clips": avlib.cached(avlib.AudioVisualEnhancer().fit, corpus.train[:n]) for n in COUNTS}
    trials = avlib.evaluate(by_count, corpus.test[:20], "babble", 0, others=corpus.test)
    record("adaptation", corpus, trials.groupby("system", sort=False)["ESTOI gain"].mean().to_dict())

    full = {
        name: avlib.cached(avlib.AudioVisualEnhancer(streams).fit, corpus.train)
        for name, streams in {"Adapted, audio only": "audio", "Adapted mask": "both"}.items()
    }
    noises = ["white", "babble", "voice"]
    trials = avlib.evaluate(full, corpus.test[::2], noises, [(0, 5, -5)], others=corpus.test)
    means = trials.groupby("system", sort=False)[["ESTOI gain", "PESQ gain"]].mean().round(3)
    rows = {f"{m}: {name}, in full": means.loc[name, f"{m} gain"] for m in ("ESTOI", "PESQ") for name in full}
    record("enhancer-steps", corpus, rows)
    added = avlib.compare(trials, "Adapted, audio only", "ESTOI", by="noise").droplevel("system")
    figures = added[["mean", "low", "high"]].stack()
    record("enhancer-lips", corpus, {"|".join(row): value for row, value in figures.items()})


if __name__ == "__main__":
    main()
