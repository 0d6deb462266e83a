"""A plain verdict on a clip of a walk, and advice on filming a better one."""

from dataclasses import replace

from core.analysis import gait, legs, steps
from core.analysis.cycles import HOOVES_SLIDE
from core.analysis.rows import StudyRow

GOOD, USABLE, NOT_MEASURABLE = "good", "usable", "not measurable"
"""It gives every figure, some of them, or none."""

_ADVICE = {
    "Keep the ground below the hooves in the picture, and turn the camera slowly or stand it on a tripod.": (
        gait.GROUND_LOST,
        HOOVES_SLIDE,
    ),
    "Stand square to the animal's path, about 5 m away, and let it walk past.": (
        gait.NOT_SIDE_ON,
        gait.SLANTED,
        legs.NOT_AN_ANIMAL,
        steps.NO_WALK,
    ),
    "Film at least four strides without a stop or a cut.": (
        gait.FEW_CLEAR_STEPS,
        gait.NOT_SIDE_ON,
        steps.TOO_FEW_STEPS,
        steps.NO_WALK,
    ),
    "Film in good light on firm, bare ground, with nothing in front of the legs.": (
        gait.SIDES_MIXED_UP,
        legs.HOOVES_UNSEEN,
        legs.HOOF_UNSEEN,
        legs.HOOF_SWAPPED,
        steps.STRIDES_DISAGREE,
    ),
    "Film at 25 frames a second or more.": (gait.TOO_FEW_FRAMES,),
}
"""Each piece of advice, with the reasons that call for it."""


def judged(row: StudyRow) -> StudyRow:
    advice = (text for text, reasons in _ADVICE.items() if any(reason in row.reason for reason in reasons))
    verdict = NOT_MEASURABLE if not row.figures else USABLE if row.reason else GOOD
    return replace(row, verdict=verdict, advice=" ".join(advice))
