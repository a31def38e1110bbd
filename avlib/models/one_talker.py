"""What the systems that serve only their training talkers share: whom and what they learn."""

import math
import warnings
from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from avlib.data.clip import Clip, require_sample_rate, shared_sample_rate
from avlib.data.units import check_sample_rate
from avlib.errors import AVLibError
from avlib.estimator import System
from avlib.features.known_faces import KnownFaces
from avlib.models.phone_hmm import Alignment

LEAST_LIKENESS = 0.7  # a talker's own new clips have about 0.95, and other people's about 0.55
NAMED_CLIPS = 3


class OneTalkerSystem(System):
    """A system that works only for the person, or the few people, in its training clips."""

    check_talker: bool
    _parts: ClassVar = {"faces_": KnownFaces._part()}

    def _learn_talker(self, clips: Sequence[Clip]) -> None:
        self.sample_rate_, self.faces_ = shared_sample_rate(clips), KnownFaces().fit(clips)
        self.trained_on_ = ", ".join(repr(clip.name) for clip in clips[:NAMED_CLIPS])
        if len(clips) > NAMED_CLIPS:
            self.trained_on_ += f" and {len(clips) - NAMED_CLIPS} more"

    def _require_usable(self, clip: Clip) -> None:
        """Raise an `AVLibError` if the clip has another sample rate, or shows a stranger."""
        require_sample_rate(clip, self.sample_rate_)
        if not self.check_talker:
            return
        likeness, name = self.faces_.likeness(clip, enough=LEAST_LIKENESS), type(self).__name__
        if math.isnan(likeness):
            where = "it shows no mouth" if len(self.faces_.mouths_) else "no training clip showed a mouth"
            warnings.warn(
                f"{clip.name}: {where}, so this {name} cannot check that the talker is the one it learned.",
                stacklevel=1,  # from one place, so that Python shows it once for each clip
            )
        elif likeness < LEAST_LIKENESS:
            raise AVLibError(
                f"{clip.name}: this looks like someone else (likeness {likeness:.2f}, where "
                f"{LEAST_LIKENESS:.2f} is needed), unless its picture is badly damaged. This {name} learned "
                f"only the talker in the clips {self.trained_on_}, and is unreliable on a stranger. Fit it "
                "on labelled clips of this person (avlib train), or clean anyone's speech with "
                "AudioVisualEnhancer.pretrained() (avlib enhance, with no --model). In Python, "
                "set_params(check_talker=False) skips the check."
            )

    def _rebuild(self) -> None:
        check_sample_rate(self.sample_rate_)


def learnable_frames(seen: Sequence[np.ndarray], alignments: Sequence[Alignment]) -> list[np.ndarray]:
    """Return each clip's frames to learn from: those `seen`, and all those of a phone that would be lost."""
    phones, states = (np.concatenate(track) for track in zip(*alignments, strict=True))
    lost = np.unique(phones[~np.isin(states, states[np.concatenate(seen)])])
    if len(lost):
        names = [" in ".join(unit.split("/")[:2]) for unit in lost]  # a word's own copy is "T/two/0"
        warnings.warn(
            f"No training clip shows the face throughout the phones {', '.join(names)}, so their lips are "
            "learned from a filled-in or frozen picture. Add clips that show them.",
            stacklevel=3,
        )
    return [shown | np.isin(each.phones, lost) for each, shown in zip(alignments, seen, strict=True)]
