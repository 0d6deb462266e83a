"""From video file to stored predictions: the rate at 1080p, the memory, and what the speed costs in accuracy."""

import time
from collections.abc import Iterable
from pathlib import Path

import av
import cv2

from benchmarks.common import add, benchmark, errors_of, horses, timed_prediction
from core.evaluation.pck import measure_errors
from core.evaluation.scoring import HeldOut
from core.learning.inference.loading import load_openvino
from core.learning.inference.pipeline import detect_frames
from core.learning.inference.top_down import TopDownPredictor
from core.learning.inference.tracker import SingleAnimalTracker
from core.pose.models import ModelCard
from core.pose.splits import Split
from core.project.project import Project

SIZE = (1920, 1080)
SHORT, LONG = 2, 10
"""How many times a timed video holds all thirty clips."""


def write_1080p(path: Path) -> None:
    """All the clips in a row, with x264's usual quality and structure."""
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", 15, options={"preset": "faster"})
        assert isinstance(stream, av.VideoStream)
        encoder = stream.codec_context
        encoder.width, encoder.height, encoder.thread_type = *SIZE, "AUTO"
        for clip in horses(range(1, 31), ".mp4"):
            with av.open(str(clip)) as source:
                for frame in source.decode(video=0):
                    image = cv2.resize(frame.to_ndarray(format="rgb24"), SIZE, interpolation=cv2.INTER_CUBIC)
                    container.mux(stream.encode(av.VideoFrame.from_ndarray(image.view("uint8"), format="rgb24")))
        container.mux(stream.encode())


def write_repeated(source: Path, path: Path, times: int) -> Path:
    with av.open(str(path), "w") as container:
        for number in range(times):
            with av.open(str(source)) as once:
                own = once.streams.video[0]
                stream = container.streams.video[0] if number else container.add_stream_from_template(own)
                shift = number * (own.duration or 0)
                for packet in (packet for packet in once.demux(own) if packet.size):
                    packet.pts, packet.dts, packet.stream = (packet.pts or 0) + shift, (packet.dts or 0) + shift, stream
                    container.mux(packet)
    return path


def decoding_rate(path: Path) -> float:
    """On every core, with no colour conversion."""
    began = time.perf_counter()
    with av.open(str(path)) as container:
        container.streams.video[0].codec_context.thread_type = "AUTO"
        return sum(1 for _ in container.decode(video=0)) / (time.perf_counter() - began)


def exact_pck(project: Project, model: ModelCard) -> float:
    """In float32, with the locator on every frame."""
    predictor = TopDownPredictor(
        load_openvino(model, project.models.weights(model.id), exact=True), model.framing, model.label_offset
    )
    predictor.follows = False
    held, poses = HeldOut(project), {}
    for video in held.videos:
        media, tracker = project.media(video), SingleAnimalTracker(model.presence, consecutive=True)
        assert media is not None
        with media.open() as reader:
            for frame, animals in enumerate(detect_frames(predictor, reader, video.info, range(video.info.frames))):
                assert isinstance(animals, Iterable)
                poses[video.id, frame] = [animal.xy for animal in tracker.follow(animals)[:1] if animal]
    return measure_errors(held.labels, poses, held.lengths).pck(0.2)


def main() -> None:
    with benchmark(__doc__, minutes=10) as run, run.project() as project:
        add(project, horses(range(1, 25)))
        add(project, horses(range(25, 31)), Split.TEST)
        model = run.train(project)
        print(f"{model.title}; {'8-bit integers' if model.ranges else 'floating point'}")
        run.report("PCKh@0.2 in float32 with the locator on every frame", exact := exact_pck(project, model))
        run.report("PCKh@0.2 as timed", errors_of(project, model).pck(0.2), least=round(exact - 0.2, 2))

        if not (once := run.folder / "1080p.mp4").exists():
            write_1080p(once)
        peaks = []
        for times in (SHORT, LONG):
            path = write_repeated(once, run.folder / f"1080p-{times}.mp4", times)
            (video,) = add(project, [path]) or project.find_videos(path.name)
            seconds, megabytes = timed_prediction(project, model, video)
            rate, decoding = video.info.frames / seconds, decoding_rate(path)
            print(f"{video.info.frames} frames: {rate:.0f} a second with start-up; decoding alone, {decoding:.0f}")
            run.report("  Share of the decoding rate, %", 100 * rate / decoding, least=40)
            run.report("  Peak memory, MB", megabytes, most=1500)
            peaks.append(megabytes)
        run.report(f"Memory at {LONG // SHORT} times the length, %", 100 * peaks[1] / peaks[0], most=110)


if __name__ == "__main__":
    main()
