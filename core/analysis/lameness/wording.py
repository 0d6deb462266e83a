"""A screening in words, the same on screen and on paper."""

from core.analysis.lameness.results import LIKELY_LAME, Cow, Screening
from core.errors import counted

NOT_MEASURED = "Not measured"
NO_SIGNS = "No single sign stands out."
MEAN_OF_A_DAY = "An animal's result is the mean of its passes on its latest date. Its signs are from the worst of them."
_TREND_DATES = 4


def name_text(cow: Cow) -> str:
    """A video's number must not be taken for a cow's."""
    return cow.name if cow.shown.subject else f"Video {cow.name}"


def value_text(screening: Screening, value: float | None) -> str:
    """A probability is never rounded to a certainty."""
    if value is None:
        return NOT_MEASURED
    return f"{min(max(value, 0.01), 0.99):.0%}" if screening.trained else f"{value:.1f}"


def likely_lame(screening: Screening, value: float | None) -> bool:
    return screening.trained and value is not None and value >= LIKELY_LAME


def trend_points(screening: Screening, cow: Cow) -> list[tuple[str, str]]:
    """Her last few dates, each with its value. One date is no trend."""
    points = [(f"{day:%Y-%m-%d}", value_text(screening, value)) for day, value in cow.trend[-_TREND_DATES:]]
    return points if len(points) > 1 else []


def no_signs(cow: Cow) -> str:
    """What stands in place of her reasons, if she has none."""
    return cow.shown.problem or NO_SIGNS


def overview(screening: Screening) -> str:
    """'Likely lame: 12 of 98 cows. Not measured: 3 of 272 passes.'"""
    measured = [cow for cow in screening.cows if cow.value is not None]
    named = all(cow.shown.subject for cow in measured)
    every = counted(len(measured), "animal") + ("" if named else " (a pass without a name counts as one)")
    if not measured:
        text = "No animal can be ranked yet."
    elif screening.trained:
        lame = sum(likely_lame(screening, cow.value) for cow in measured)
        text = f"Likely lame: {lame:,} of {every}."
    else:
        text = f"{every}, the most unusual gait first."
    if failed := sum(own.value is None for own in screening.passes):
        text += f" Not measured: {failed:,} of {len(screening.passes):,} passes."
    return text
