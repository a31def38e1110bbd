"""Load a corpus: `avlib.data` reads it, and `avlib.models` times the labels that are only transcripts."""

import os
import warnings
from dataclasses import replace
from pathlib import Path

from joblib import delayed

from avlib.cache import cached
from avlib.data.clip import Clip
from avlib.data.corpus import Corpus, Transcript, chosen_folder, load_practice_corpus, read_corpus
from avlib.data.units import SAMPLE_RATE, check_sample_rate
from avlib.errors import AVLibError
from avlib.progress import progress
from avlib.workers import parallel

FEWEST_WORDS = 100  # to learn a voice from, for its forced alignment


def load_corpus(
    folder: str | os.PathLike[str] | None = None,
    sample_rate: int = SAMPLE_RATE,
    *,
    use_all: bool = False,
    labels: bool = True,
    check_transcripts: bool = True,
) -> Corpus:
    """Load a corpus and split it. See chapters 1 and 14.

    Clips are ordered by the SHA-256 of their names, and split 200 to 77 into training and test clips.

    Parameters
    ----------
    folder : str or Path, optional
        A folder of videos and their label files, if they have any, with a subfolder for each person if
        there are several. Or GRID's layout: ``s1/NAME.mpg`` and ``alignments/s1/NAME.align``. Without it:
        the folder in ``AVLIB_CORPUS``, else GRID once ``make grid`` has fetched it, else the practice talker.
    sample_rate : {8000, 16000}
        The rate in Hz that the sound is converted to. Every system follows its training clips' rate.
    use_all : bool
        Use every clip of a folder in GRID's layout, and not only the first 277. Any other folder always
        uses them all.
    labels : bool
        False leaves a folder's label files unread.
    check_transcripts : bool
        Refuse a transcript that does not match its sound, and warn of one that seems to miss a word. Turn
        it off for true transcripts of noisy or unusual speech.

    Returns
    -------
    Corpus
        Its ``train`` and ``test`` are lists of `Clip`.

    Raises
    ------
    AVLibError
        If the corpus is missing, or naming every file in it that cannot be used.

    Examples
    --------
    >>> corpus = avlib.load_corpus()  # or avlib.load_corpus("my clips")
    >>> len(corpus.train), len(corpus.test)
    (200, 77)
    """
    rate = check_sample_rate(sample_rate)
    if folder is None and (folder := chosen_folder()) is None:
        return load_practice_corpus(rate)
    corpus, transcripts = read_corpus(Path(folder), rate, use_all, labels)
    if not transcripts:
        return corpus
    from avlib.models.alignment import time_words  # brings in scikit-learn, which timed labels do not need

    clips = corpus.train + corpus.test
    spoken = [transcripts[clip].words if clip in transcripts else None for clip in clips]
    timed = cached(time_words, clips, spoken)
    if check_transcripts:
        _check_fits(transcripts)
    if (count := sum(map(len, timed))) < FEWEST_WORDS:
        warnings.warn(
            f"The transcripts are timed by models learned from only {count} words, so the times are rough. "
            f"Record {FEWEST_WORDS} words or more, or give timed labels.",
            stacklevel=2,
        )
    clips = [replace(clip, words=words) for clip, words in zip(clips, timed, strict=True)]
    return replace(corpus, train=clips[: len(corpus.train)], test=clips[len(corpus.train) :])


def _check_fits(transcripts: dict[Clip, Transcript]) -> None:
    from avlib.models.lexicon import pronounce_words
    from avlib.models.transcript_fit import measure_fit

    jobs = parallel(4, return_as="generator")(
        delayed(cached)(
            measure_fit, clip.audio, clip.sample_rate, pronounce_words(transcript.words, clip.pronunciations)
        )
        for clip, transcript in transcripts.items()
    )
    wrong, doubts = [], []
    fits = progress(jobs, "Checking the transcripts", len(transcripts))
    for fit, transcript in zip(fits, transcripts.values(), strict=True):
        if fit.wrong:
            wrong.append(f"{transcript.path}: it does not match what is said in {transcript.video.name}.")
        elif fit.doubt:
            doubts.append(f"{transcript.path}: {fit.doubt} in {transcript.video.name}.")
    advice = (
        "Type all that is said and nothing else, or give timed labels. "
        "If the words are right, Python's load_corpus(folder, check_transcripts=False) accepts them."
    )
    if wrong:
        raise AVLibError("\n".join([*wrong, *doubts, advice]))
    if doubts:
        warnings.warn("\n".join([*doubts, advice]), stacklevel=3)
