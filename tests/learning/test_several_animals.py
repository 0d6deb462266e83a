"""Every animal is taught, found and followed, also where two touch."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
import torch

from core.jobs import local, messages
from core.jobs.predicting import PredictionRunner
from core.learning.data.neighbours import paste_neighbour
from core.learning.data.preprocessing import ROI, choose_preprocessing
from core.learning.data.samples import CropSample
from core.learning.inference import centroids, loading
from core.learning.inference.answers import answerer
from core.learning.inference.centroids import CROWDED, find_centroids
from core.learning.inference.following import follow_all
from core.learning.inference.instances import Instance, distinct, merged_heat, track_of
from core.learning.inference.tracker import DEFAULT_CROWD_PRESENCE, separating_presence
from core.nets.centroid import CentroidDetector
from core.nets.interface import Targets
from core.pose.animal_count import AnimalCount
from core.pose.labels import FrameLabels
from core.pose.models import TrainSettings
from core.pose.predictions import HeatMaps
from core.pose.presets import load_skeleton
from core.pose.tracks import UNTRACKED
from tests.helpers import imported, pose

PAIR = AnimalCount(2, constant=True)


def animal(x, score=0.9):
    """It is 100 long, with its centre at (x, 0)."""
    return Instance(np.array([(x, -50.0), (x, 50)]), np.ones(2), 100, score)


def places(animals):
    return sorted(found.xy[0, 0] for found in animals)


def followed(frames, count):
    """Each frame lists the x of its animals. Returns what is found in each, and how often the locator ran."""
    located = []

    def locate(frame):
        located.append(frame)
        return [ROI(np.array([x, 0.0]), 100) for x in frame]

    def look(frame, rois):
        nearest = [min(frame, key=lambda x: abs(x - roi.centre[0])) for roi in rois]
        return distinct([animal(x) for x, roi in zip(nearest, rois, strict=True) if abs(x - roi.centre[0]) < 50])

    return [places(animals) for animals in follow_all(frames, locate, look, count)], len(located)


def test_the_output_that_the_locators_loss_wants_parts_a_row_of_touching_animals():
    centres = torch.tensor([[(14.0 + 13 * n, 30.0 + n) for n in range(6)]])
    there, network = torch.ones(1, 6, dtype=torch.bool), CentroidDetector()
    output = torch.zeros(1, 4, 8, 12, requires_grad=True)
    optimiser = torch.optim.Adam([output])
    for step in range(200):
        optimiser.param_groups[0]["lr"] = 0.15 * (1 - step / 200)
        optimiser.zero_grad()
        network.loss(output, Targets(centres, there, ~there, 36.0 * there, ~there[:, 0])).backward()
        optimiser.step()
    found = find_centroids(*(votes[0].numpy() for votes in network.decode(output.detach())), CROWDED)
    sure = sorted(roi.centre.tolist() for roi in found if roi.score > 0.6)
    assert np.array(sure) == pytest.approx(centres[0].numpy(), abs=0.3)


def test_a_known_number_of_animals_is_followed_without_the_locator():
    frames = [[5 * n, 200 - 5 * n] for n in range(16)]
    assert followed(frames, PAIR) == (frames, 1)


def test_an_animal_that_jumps_or_comes_out_of_hiding_is_found_at_once():
    frames = [[0, 200], [0, 200], [0, 500], [0, 500], [0], [0], [0, 90], [0, 90]]
    assert followed(frames, PAIR) == (frames, 5)


def test_where_the_number_varies_a_newcomer_is_found_within_four_frames():
    found, _ = followed([[0]] + [[0, 200]] * 5, AnimalCount(2))
    assert found[4:] == [[0, 200]] * 2


def test_a_faint_animal_counts_only_where_one_is_known_to_be_missing():
    assert places(answerer(PAIR, 0.5)([animal(0), animal(200, 0.3), animal(400, 0.28)]).animals) == [0, 200]
    assert places(answerer(AnimalCount(2), 0.5)([animal(0), animal(200, 0.3)]).animals) == [0]
    assert places(answerer(PAIR, 0.5)([animal(0), animal(200), animal(400)]).animals) == [0, 200, 400]


def test_a_model_of_one_animal_answers_with_one_and_tells_of_the_other():
    answer = answerer(AnimalCount(), 0.5)([animal(0), animal(200, 0.8)])
    assert places(answer.animals) == [0] and answer.others


def test_the_presence_lies_between_right_and_wrong_finds():
    assert 0.55 < separating_presence([0.8] * 100, [0.45] * 30) < 0.7
    assert separating_presence([0.8] * 3, [0.45] * 3) == DEFAULT_CROWD_PRESENCE


def test_the_context_never_takes_a_neighbour_for_a_missing_animal():
    own, neighbour = animal(0), animal(40)
    assert track_of(own, [[animal(41)], [own, neighbour], [animal(2)]], [own, neighbour])[:, 0, 3].tolist() == [0, 1, 1]


def test_the_heat_maps_of_all_animals_keep_their_places():
    maps = np.zeros((2, 10, 10), np.float32)
    maps[:, 2, 7] = 1
    heats = [HeatMaps(maps, np.array([(0.0, 0), (40, 40)]) + corner) for corner in ((0, 0), (100, 20))]
    merged = merged_heat([replace(animal(0), heat=heat) for heat in heats])
    assert merged.box.tolist() == [[0, 0], [140, 60]] and np.argwhere(merged.maps[0]).tolist() == [[2, 7], [7, 32]]


def test_a_pasted_neighbour_lies_where_it_is_said_to_and_can_pass_beneath():
    rng, xy = np.random.default_rng(0), np.array([(60.0, 80), (100, 80)])
    own, other = (
        cv2.line(np.full((160, 160, 3), 20, np.uint8), (60, 80), (100, 80), c, 5) for c in np.eye(3)[:2] * 250
    )
    for _ in range(20):
        sample = CropSample(("a", 0), other, xy, np.zeros(2, bool), 40)
        image, centre = paste_neighbour(own, xy.mean(axis=0), 40, sample, rng, keep=xy)
        assert image[int(centre[1]), int(centre[0]), :2].max() > 200 and (image[80, 60:100] == own[80, 60:100]).all()
        assert (image[..., 1] > 128).sum() > 50


def test_a_group_that_points_one_way_is_still_seen_from_above():
    skeleton = replace(load_skeleton("mouse"), view=None)
    above, side = pose().xy, np.array([(0.0, 10), (10, 2), (11, 0), (40, 10)])
    views = [
        choose_preprocessing(skeleton, {"a": [xy] * 9}, {"a": (640, 240)}, 10, animals=PAIR).view
        for xy in (above, side)
    ]
    assert views == ["top", "side"]


def test_a_model_of_two_animals_stores_untracked_rows_with_scores(project, cows, monkeypatch):
    monkeypatch.setattr(loading, "find_spec", lambda _: None)  # OpenVINO's graphs take longer than all the rest
    monkeypatch.setattr(centroids, "_BEST_CANDIDATE", 0)  # it is hardly trained
    imported(project, cows / "cow1.xml")
    (video,) = project.videos()
    labels = project.video_labels(video.id).items()
    pairs = {n: FrameLabels((pose(own.poses[0].xy), pose(own.poses[0].xy, shift=-70))) for n, own in labels}
    project.put_labels("", video.id, pairs)
    card = replace(local.train(project, TrainSettings(schedule=0.002, pretrained=False, context=False)), presence=0)
    assert card.animals == PAIR and card.validation_pck is not None
    events = []
    runner, weights, media = (
        PredictionRunner(events.append, bool),
        project.models.weights(card.id),
        project.media(video),
    )
    runner.videos(messages.PredictJob(card, weights, ((video, media),), project.predictions))
    table = project.predictions.read_part(card.id, video, range(40)).table
    assert len(table.frames) == 40 and (table.track == UNTRACKED).all() and (table.score > 0).all()
