"""Corpora: which one the book uses, and its split into training and test clips."""

import hashlib
import math
import os
import warnings
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import platformdirs
from joblib import delayed

from avlib.cache import can_write
from avlib.data.clip import Clip
from avlib.data.dictionary import read_pronunciations
from avlib.data.folders import (
    LABEL_SUFFIXES,
    LabelFile,
    find_talkers,
    is_grid_layout,
    list_files,
    list_labels,
    pair_labels,
    pronunciation_files,
    spare_labels,
)
from avlib.data.labels import Labels, read_labels
from avlib.data.tracking.face_models import model_folder
from avlib.data.units import SAMPLE_RATE, check_sample_rate
from avlib.data.video import load_clip
from avlib.errors import AVLibError
from avlib.progress import progress
from avlib.workers import parallel

TRAIN_CLIPS, TEST_CLIPS = 200, 77  # as in Almajai et al., section 5
GRID_TALKER = "GRID talker 1"
PRACTICE_TALKER = "the simulated practice talker"
# The SHA-256 of the book's 277 sentence names, joined in split order, recognises that corpus anywhere.
GRID_NAMES_DIGEST = "658e7a66f64a197320af41968e8c4abe3d358babf843b9a1084551d833455de0"
WITHOUT_LABELS = "load_corpus(folder, labels=False) leaves label files unread."


@dataclass(frozen=True, repr=False)
class Corpus:
    """Clips, split once and for all.

    Attributes
    ----------
    train, test : list of Clip
    talker : str
        Who speaks, in words that fit into a sentence.
    unused : tuple of str
        The names of the clips past the first 277 of a GRID folder, which the split leaves out.
    """

    train: list[Clip]
    test: list[Clip]
    talker: str
    unused: tuple[str, ...] = ()

    @property
    def simulated(self) -> bool:
        """Whether this is the practice talker."""
        return self.talker == PRACTICE_TALKER

    @property
    def talkers(self) -> list[str]:
        """The clips' `Clip.talker` names in alphabetical order. Empty for a corpus of one person."""
        return sorted({clip.talker for clip in self.train + self.test} - {""})

    def split_by_talker(self, test: str | Iterable[str] | None = None) -> Corpus:
        """Return the same clips, split so that no talker is in both parts.

        Parameters
        ----------
        test : str or iterable of str, optional
            The talkers to test on. By default the talkers are ordered and split as clips are.

        Examples
        --------
        >>> from dataclasses import replace
        >>> clip = avlib.data.load_practice_corpus().test[0]
        >>> clips = [replace(clip, talker=name) for name in ("ada", "bo", "cy")]
        >>> corpus = avlib.data.Corpus(clips, [], "three people")
        >>> [clip.talker for clip in corpus.split_by_talker("bo").train]
        ['ada', 'cy']
        """
        if len(self.talkers) < 2:
            raise AVLibError(f"{self} has one talker. Give each person a subfolder of the corpus folder.")
        if test is None:
            test = _split(sorted(self.talkers, key=split_key))[1]
        held_out = {test} if isinstance(test, str) else set(test)
        if not held_out or not held_out < set(self.talkers):
            raise AVLibError(f"Name some but not all of the talkers {self.talkers}, not {sorted(held_out)}.")
        clips = sorted(self.train + self.test, key=lambda clip: (split_key(clip.name), clip.talker))
        return replace(
            self,
            train=[clip for clip in clips if clip.talker not in held_out],
            test=[clip for clip in clips if clip.talker in held_out],
        )

    def __repr__(self) -> str:
        unused = f", {len(self.unused)} unused" if self.unused else ""
        return f"Corpus({self.talker}: {len(self.train)} training and {len(self.test)} test clips{unused})"


class Transcript(NamedTuple):
    """Words that are still to be timed, the file that they come from, and the video that they label."""

    words: tuple[str, ...]
    path: Path
    video: Path


def read_corpus(
    folder: Path, rate: int, use_all: bool, labels: bool
) -> tuple[Corpus, dict[Clip, Transcript]]:
    """Read a folder for `avlib.load_corpus`, which explains the arguments.

    Returns
    -------
    corpus : Corpus
    transcripts : dict of Clip to Transcript
        For the clips whose labels give no times. Those clips have no ``words`` yet.
    """
    folder = folder.expanduser().resolve()
    videos, others = list_files(folder)
    videos.sort(key=lambda video: split_key(video.stem))
    grid, talkers = is_grid_layout(folder, videos), find_talkers(videos)
    used = videos[: TRAIN_CLIPS + TEST_CLIPS] if grid and not use_all else videos
    label_files = list_labels(others) if labels else []
    paired = pair_labels(talkers, label_files, grid)
    own = read_pronunciations(pronunciation_files(others)) if paired else {}
    bare = [video for video in used if video not in paired]
    required = 2 * len(bare) <= len(used)  # with fewer labels than that, it is they that may be strays
    clips, transcripts, faults = [], {}, []
    timed: dict[Path, Path] = {}
    for video, clip in zip(used, _load_all(used, rate), strict=True):
        if isinstance(clip, AVLibError):
            faults.append(str(clip))
        try:
            duration = clip.duration if isinstance(clip, Clip) else math.inf
            words, transcript = _read_own_labels(video, paired.get(video, []), required, duration, own)
            if words and (first := timed.setdefault(paired[video][0].filed_as, video)).parent != video.parent:
                raise AVLibError(
                    f"{paired[video][0].path}: it may time {first} or {video}. Put it beside its video."
                )
        except AVLibError as error:
            faults.append(str(error))
            continue
        if isinstance(clip, Clip):
            spoken = transcript or [word.text for word in words]
            phones = {word: own[word] for word in spoken if word in own}
            clips.append(replace(clip, words=words, talker=talkers[video], pronunciations=phones))
            if transcript:
                transcripts[clips[-1]] = Transcript(transcript, paired[video][0].path, video)
    if faults:
        count = f"{folder}: {len(faults)} of its files cannot be used."
        raise AVLibError("\n".join([count, *dict.fromkeys(faults), *[WITHOUT_LABELS] * bool(paired)]))
    if paired and bare:
        warnings.warn(
            f"Only {len(used) - len(bare)} of {len(used)} videos have a label file, such as "
            f"{next(iter(paired.values()))[0].path}. The others have no words. {WITHOUT_LABELS}",
            stacklevel=3,
        )
    # GRID has every talker's labels in one archive.
    if not (grid and paired) and (spare := spare_labels(label_files, videos)):
        warnings.warn(f"These label files have no video of the same name: {', '.join(spare)}", stacklevel=3)
    unused = tuple(video.stem for video in videos[len(used) :])
    return Corpus(*_split(clips), _talker_description(folder, clips), unused), transcripts


def _read_own_labels(
    video: Path, files: list[LabelFile], required: bool, duration: float, own_words: Container[str]
) -> Labels:
    if not files:
        if required:
            raise AVLibError(
                f"{video}: its label file is missing, though the others have theirs. Add a transcript "
                f"such as {video.stem}.txt, or move the video out."
            )
        return Labels((), ())
    if not files[0].readable:
        raise AVLibError(
            f"{files[0].path}: it is named like {video.name}, but is in no format that avlib reads labels "
            f"from ({' '.join(LABEL_SUFFIXES)}). Save it as plain text, or move it out."
        )
    if len(files) > 1:
        raise AVLibError(f"{video}: {' and '.join(str(x.filed_as) for x in files)} both label it. Keep one.")
    return read_labels(files[0].path, duration, own_words, files[0].section)


def _talker_description(folder: Path, clips: list[Clip]) -> str:
    if (count := len({clip.talker for clip in clips})) > 1:
        return f"the {count} talkers in {folder.name}"
    return GRID_TALKER if is_book_corpus(clip.name for clip in clips) else f"the talker in {folder.name}"


def load_practice_corpus(sample_rate: int = SAMPLE_RATE) -> Corpus:
    """Return the simulated practice talker, whichever corpus the book is set to use."""
    from avlib.data.practice.clips import practice_clips  # brings in numba, which real corpora do not need

    clips = sorted(practice_clips(check_sample_rate(sample_rate)), key=lambda clip: split_key(clip.name))
    return Corpus(*_split(clips), PRACTICE_TALKER)


def validation_split(clips: Sequence[Clip]) -> tuple[list[Clip], list[Clip]]:
    """Return training clips split four to one: a part to fit on, and a part to choose settings on."""
    cut = len(clips) * 4 // 5
    return list(clips[:cut]), list(clips[cut:])


def chosen_folder() -> Path | None:
    """Return the folder of the corpus that the book uses, or None for the practice talker."""
    if named := os.environ.get("AVLIB_CORPUS"):
        return Path(named).expanduser()
    return grid_folder() if grid_folder().exists() else None


def grid_folder() -> Path:
    """Return where ``make grid`` puts GRID: in ``AVLIB_DATA``, or else in the user's data folder."""
    return Path(os.environ.get("AVLIB_DATA") or platformdirs.user_data_path("avlib")).expanduser() / "grid"


def split_key(name: str) -> str:
    """Return the SHA-256 digest that orders clips for the split."""
    return hashlib.sha256(os.fsencode(name)).hexdigest()


def is_book_corpus(names: Iterable[str]) -> bool:
    """Tell whether these names, in split order, are the book's 277 GRID sentences."""
    return split_key(" ".join(names)) == GRID_NAMES_DIGEST


def _split[Item](items: list[Item]) -> tuple[list[Item], list[Item]]:
    cut = round(len(items) * TRAIN_CLIPS / (TRAIN_CLIPS + TEST_CLIPS))
    return items[:cut], items[cut:]


def _load_all(videos: list[Path], rate: int) -> list[Clip | AVLibError]:
    model_folder()  # fetch once, before the workers all want it
    can_write("results")  # a worker's warning would not reach a notebook
    jobs = parallel(4, return_as="generator")(delayed(_clip_or_error)(video, rate) for video in videos)
    return list(progress(jobs, "Tracking lips", len(videos)))


def _clip_or_error(video: Path, rate: int) -> Clip | AVLibError:
    """Return the error instead of raising it, so that one run reports every bad file."""
    try:
        return load_clip(video, rate)
    except AVLibError as error:
        return error
