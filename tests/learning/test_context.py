"""Which frames an answer is made from, and what the fusion does with them."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from core.errors import TleapError
from core.learning.inference.instances import Instance, track_of
from core.learning.inference.pipeline import detect_alone, detect_frames
from core.media.clips import ClipReader
from core.media.source import MediaInfo
from core.nets.temporal_refiner import TemporalRefiner
from core.pose.bars import Bar
from tests.helpers import number_in, numbered_frame, pose


class Echo:
    """A detector whose answer is the numbers of the frames that it was given."""

    threads, limbs = 2, ()

    def __init__(self, offsets):
        self.offsets, self.looked = offsets, []

    def predict_frames(self, frames, places=(), stills=False):
        self.looked += frames
        return [number_in(frame) for frame in frames]

    follow = predict_frames

    def resolve(self, clips):
        return clips


class Frames:
    def __init__(self, bad=None):
        self.bad = bad

    def read(self, frame):
        if frame == self.bad:
            raise TleapError("unreadable")
        return numbered_frame(frame)

    picture = read


@given(
    st.sampled_from([(0,), (-3, -2, -1, 0), TemporalRefiner.offsets]),
    st.integers(0, 59),
    st.integers(1, 60),
    st.booleans(),
)
def test_each_frame_gets_its_neighbours_and_is_looked_at_once(offsets, start, count, consecutive):
    predictor, frames = Echo(offsets), range(start, min(start + count, 60))
    info = MediaInfo("images", 60, 64, 48, consecutive=consecutive, breaks=(20,))

    def expected(frame, other):
        related = consecutive and 0 <= other < 60 and (frame < 20) == (other < 20)
        return other if related or other == frame else None

    answers = list(detect_frames(predictor, Frames(), info, frames))
    assert answers == [[expected(frame, frame + offset) for offset in offsets] for frame in frames]
    assert len({number_in(image) for image in predictor.looked}) == len(predictor.looked)


@pytest.mark.parametrize("bad", [0, 15, 16, 39])
@pytest.mark.parametrize("images", [(), ("a",)])
def test_a_bad_frame_is_a_missing_neighbour_and_ends_only_a_video(bad, images):
    answers = list(
        detect_frames(Echo((-1, 0, 1)), Frames(bad), MediaInfo("video", 40, 64, 48, images=images), range(40))
    )
    assert len(answers) == (40 if images else bad + 1) and isinstance(answers.pop(bad), TleapError)
    assert all(bad not in clip for clip in answers)
    assert [clip[1] for clip in answers] == [frame for frame in range(len(answers) + 1) if frame != bad]


def test_bars_are_painted_into_every_context_frame_and_never_into_the_source():
    predictor, reader = Echo(TemporalRefiner.offsets), ClipReader(Frames(), MediaInfo("video", 40, 64, 48))
    detect_alone(predictor, reader, 2, [Bar(60, 24, 4, 48)])
    assert len(predictor.looked) == 7 and all((image[:, 58:62] == 128).all() for image in predictor.looked)
    assert not reader.clip(2, [0])[0][:, 58:62].any()


def animal(shift, confidence=1.0):
    return Instance(pose().xy + shift, np.full(4, confidence, np.float32), 40, 0.9)


def test_a_track_keeps_to_its_own_animal():
    own = animal(0)
    track = track_of(own, [[animal(200), animal((-4, 0))], [own], [animal(200)]])
    assert track[:, 0].tolist() == [pytest.approx(row) for row in ([-0.1, 0, 1, 1], [0, 0, 1, 1], [0, 0, 1, 0])]


def test_the_fusion_learns_to_repair_an_unsure_point_and_leaves_a_lone_frame_alone():
    torch.manual_seed(0)
    rng, fusion = np.random.default_rng(0), TemporalRefiner(4)

    def example():
        speed, slip = rng.normal(0, 1, 2), rng.normal(0, 3, (4, 2)) * [[1], [0], [0], [0]]
        own = Instance(pose().xy + slip, np.array([0.3, 1, 1, 1]), 40, 0.9)
        return track_of(own, [[animal(speed * n) if n else own] for n in TemporalRefiner.offsets]), -slip / 40

    tracks, wanted = (
        torch.tensor(np.array(column)).float() for column in zip(*(example() for _ in range(200)), strict=True)
    )
    optimiser = torch.optim.Adam(fusion.parameters(), 3e-3)
    for _ in range(100):
        optimiser.zero_grad()
        fusion.loss(fusion(tracks[:150]), wanted[:150]).backward()
        optimiser.step()
    assert (fusion(tracks[150:]) - wanted[150:]).abs().mean() < 0.4 * wanted[150:].abs().mean()
    own = animal(0)
    assert not fusion(torch.tensor(track_of(own, [[] if n else [own] for n in TemporalRefiner.offsets]))[None]).any()
