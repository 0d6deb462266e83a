"""Settings that a model is trained with, and the record that is kept of it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from datetime import datetime
from typing import Literal

from core.errors import TleapError, counted
from core.pose.anatomy import Limb
from core.pose.animal_count import AnimalCount
from core.pose.checks import Checks
from core.pose.networks import DEFAULT_NETWORK, NETWORKS, PUBLISHED, STARTER, CropKind, NetworkSpec, Size
from core.pose.skeleton import Skeleton

MODEL_FORMAT = 5
ASPP_RATES = ((1, 2, 4), (2, 4, 8), (4, 8, 12))
BACKBONES = {"resnet18": "resnet18.a1_in1k", "resnet50": "resnet50.a1_in1k"}
"""With timm's name for their pretrained weights."""
SMALL_BACKBONE, LARGE_BACKBONE = BACKBONES
CONTEXT_OFFSETS = tuple(range(-4, 5))
CHOICES = {
    "backbone": ("auto", *BACKBONES),
    "depth": (3, 4),
    "frames": (1, 2, 4),
    "aspp_block": (0, 2, 3),
    "aspp_rates": ASPP_RATES,
}
QUICK_MINUTES = 0.25
_OF_ALL_NETWORKS = ("model", "minutes", "seed", "weights", "pretrained", "schedule")

Ranges = dict[str, tuple[float, float]]
"""By the name of a convolution's kernel, the lowest and highest value of its input."""


@dataclass(frozen=True)
class TrainSettings:
    model: str = DEFAULT_NETWORK
    minutes: float | None = None
    """A limit on the whole wait, start-up and validation included. Without one, training goes on until it is good."""
    seed: int = 0
    weights: str | None = None
    """A folder with the backbone's pretrained weights, instead of the download."""
    pretrained: bool = True
    context: bool = True
    """On video, use the frames before and after."""
    occluders: bool = True
    """Train with synthetic things in front of the animal."""
    depth: int = 4
    frames: int = 2
    aspp_block: int = 2
    """0 for no ASPP."""
    aspp_rates: tuple[int, ...] = ASPP_RATES[0]
    skips: bool = True
    width: float | None = None
    """A share of the published number of channels. By default it suits a CPU, and `as_published` has them all."""
    schedule: float | None = None
    """A share of the usual, or published, number of steps, which then replaces `minutes`."""
    as_published: bool = False
    """Train one of the papers' networks by its paper's recipe, and not by ours."""
    backbone: str = "auto"
    """Of a new model's pose network: by default, the larger where a GPU has ten minutes or more."""
    starter: bool = True
    """With few labels, begin by adapting the starter."""
    held_rate: bool = False
    """With `as_published`, lower LEAP's learning rate only for the last fifth, so that a short run learns."""

    def __post_init__(self) -> None:
        if self.model not in NETWORKS:
            raise TleapError(f"There is no model called '{self.model}'. Choose: {', '.join(NETWORKS)}.")
        if self.minutes is not None and not 0 < self.minutes < float("inf"):
            raise TleapError("The time limit must be above 0 minutes.")
        for name, choices in CHOICES.items():
            if getattr(self, name) not in choices:
                raise TleapError(f"The {name.replace('_', ' ')} must be {' or '.join(map(str, choices))}.")
        if not (0 < self.channel_share <= 1 and (self.schedule is None or 0 < self.schedule <= 100)):
            raise TleapError("The width must be above 0 and at most 1, and the schedule above 0 and at most 100.")
        for option in fields(self):
            heeded = option.name in _OF_ALL_NETWORKS or option.name in self.spec.options
            usual = self.channel_share == 1 if option.name == "width" else getattr(self, option.name) == option.default
            if not (heeded or usual):
                raise TleapError(f"The model '{self.model}' has no setting '{option.name.replace('_', ' ')}'.")

    @property
    def spec(self) -> NetworkSpec:
        return PUBLISHED[self.model] if self.as_published and self.model in PUBLISHED else NETWORKS[self.model]

    @property
    def channel_share(self) -> float:
        return self.spec.width if self.width is None else self.width

    @property
    def time_limit(self) -> float | None:
        """In minutes."""
        return (self.minutes or self.spec.default_minutes) if self.schedule is None else None

    @property
    def network(self) -> "TrainSettings":
        """Only what decides the layers. A model can be retrained with any settings that agree in this."""
        layers = set(self.spec.options) - {"context", "occluders", "backbone", "starter", "held_rate"}
        network = replace(TrainSettings(self.model), **{name: getattr(self, name) for name in layers})
        return replace(network, width=self.channel_share) if "width" in layers else network

    @property
    def title(self) -> str:
        """The model's name, and what sets it apart."""
        heeds, rates = self.spec.options, ",".join(map(str, self.aspp_rates))
        facts = {
            "single frame": not self.context,
            "no occluders": not self.occluders,
            f"T={self.frames}": "frames" in heeds,
            f"depth {self.depth}": self.depth != 4,
            f"ASPP {rates} in block {self.aspp_block}" if self.aspp_block else "no ASPP": "aspp_block" in heeds,
            "no skips": not self.skips,
            f"width {self.channel_share:g}": self.channel_share != self.spec.width,
            "as published": self.as_published,
            "rate held": self.held_rate,
        }
        return ", ".join([self.model, *(text for text, holds in facts.items() if holds)])


@dataclass(frozen=True)
class PreprocessConfig:
    """How pictures are scaled for the networks. It follows from the labels, and retraining keeps it."""

    locator_side: int
    """The frame's longer side as the centroid detector sees it."""
    crop: Size
    animal_pixels: float
    """The animal's size within the crop."""
    view: Literal["side", "top"]
    mirror_order: tuple[int, ...] | None
    """The keypoint order that exchanges left and right. Without it, samples are never mirrored."""
    body_axis: tuple[float, ...] | None
    """Each keypoint's place along an animal seen from the side, which tells the way it faces."""
    cut: CropKind = "animal"
    starter: bool = False
    """The pictures are for the starter's encoder, which sees in patches and needs more of the surroundings."""
    animals: AnimalCount = field(default_factory=AnimalCount)
    limbs: tuple[Limb, ...] = ()
    """Those that are kept whole in its answers."""


@dataclass(frozen=True)
class Comparison:
    """A new model beside the one that was current, on the same validation frames."""

    model: str
    """The current one's id."""
    pck: float
    current_pck: float
    frames: int

    @property
    def text(self) -> str:
        frames = counted(self.frames, "validation frame")
        return f"On the same {frames}, it scores {self.pck:.1f}% and the current model {self.current_pck:.1f}%."


@dataclass(frozen=True)
class ModelCard:
    id: str
    created: datetime
    settings: TrainSettings
    framing: PreprocessConfig
    presence: float
    """The score, from 0 to 1, below which the answer is "no animal"."""
    keypoints: tuple[int, ...]
    """The skeleton's ids, in the order of the model's outputs."""
    parent: str | None
    device: str
    seconds: float
    steps: int
    trained_on: dict[str, dict[int, int]]
    """By video id and frame, a checksum of the labels that this model or an ancestor last trained on."""
    new_frames: int
    """Frames whose labels the parent had not trained on."""
    validation_pck: float | None
    """Percent, at the skeleton's threshold."""
    earlier_steps: int = 0
    """Those of its ancestors."""
    offsets: tuple[int, ...] = (0,)
    """The frames that an answer depends on, counted from the frame that it is for."""
    backbone: str = SMALL_BACKBONE
    ranges: Ranges = field(default_factory=dict)
    """For predicting in 8-bit integers. Empty if that costs accuracy, or was not tried."""
    learning_seconds: float = 0
    """The part of `seconds` that went into training steps."""
    label_offset: tuple[float, float] = (0, 0)
    """How far its labels lay from what is seen, in frame pixels. It is added to each answer."""
    steps_left: int = 0
    """What a time limit or the user's Stop cut off a full training."""
    worse_than: Comparison | None = None
    """Set if it was clearly worse than the current model, which it then did not replace."""
    outputs: tuple[int | None, ...] | None = None
    """For each of `keypoints`, the network's output for it, or None if it has none. By default they correspond."""
    network_keypoints: int = 0
    """With `outputs`, how many keypoints the network has."""
    proposed_frames: int = 0
    """Of the frames in `trained_on`, those that had no labels but poses from the starter."""
    checks: Checks | None = None
    version: int = MODEL_FORMAT

    def upgraded(self) -> "ModelCard":
        """The same model in today's format. What later formats added has defaults that fit the earlier."""
        settings = self.settings
        if self.version == 1:  # these were trained with neither, and had no setting to say so
            settings = replace(settings, context=False, occluders=False)
        if self.version < 5 and settings.model in PUBLISHED:  # there was no other recipe than the paper's
            held = "held_rate" in settings.spec.options and not settings.as_published
            settings = replace(settings, as_published=True, held_rate=held)
        if "width" not in settings.spec.options:
            settings = replace(settings, width=None)
        return replace(self, settings=settings, version=MODEL_FORMAT)

    @property
    def animals(self) -> AnimalCount:
        """A model of several animals answers with all that it finds. Any other follows one."""
        return self.framing.animals

    @property
    def is_starter(self) -> bool:
        """As shipped, or adapted to the project's labels."""
        return self.settings.model == STARTER

    @property
    def only_proposes(self) -> bool:
        """It is the starter as shipped, which has learnt nothing from this project."""
        return self.id.startswith(STARTER)

    @property
    def retraining_settings(self) -> TrainSettings:
        """What the Train button asks for while this model is current."""
        return TrainSettings() if self.is_starter else self.settings.network

    @property
    def output_count(self) -> int:
        """How many keypoints the network itself has."""
        return self.network_keypoints or len(self.keypoints)

    @property
    def output_rows(self) -> tuple[int | None, ...]:
        return tuple(range(len(self.keypoints))) if self.outputs is None else self.outputs

    def outputs_for(self, keypoints: Sequence[int]) -> tuple[int | None, ...]:
        """`output_rows` for these ids: those of a skeleton that may have been edited since."""
        rows = dict(zip(self.keypoints, self.output_rows, strict=True))
        return tuple(map(rows.get, keypoints))

    def fits(self, skeleton: Skeleton) -> bool:
        """It was made for this skeleton as it is or once was, and some of its keypoints are left."""
        return set(self.keypoints) <= set(skeleton.stored_ids) and not set(self.keypoints).isdisjoint(skeleton.ids)

    @property
    def unfinished_text(self) -> str:
        """Empty for a model that had its full training."""
        done = self.earlier_steps + self.steps
        share = max(100 * done // max(done + self.steps_left, 1), 1)
        return f"Its training is unfinished: it had {share}% of the usual length." if self.steps_left else ""

    @property
    def frames(self) -> int:
        """How many it and its ancestors trained on."""
        return sum(map(len, self.trained_on.values()))

    @property
    def title(self) -> str:
        """Its settings' title, by what it turned out to use: on stills, for one, there is no context."""
        if self.is_starter:
            return "the starter" if self.only_proposes else "the starter, adapted"
        has_context = "context" not in self.settings.spec.options or len(self.offsets) > 1
        title = replace(self.settings, context=has_context).title
        return title if self.backbone == SMALL_BACKBONE else f"{title}, {self.backbone}"
