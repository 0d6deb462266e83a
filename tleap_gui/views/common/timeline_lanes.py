"""Painting the timeline's lanes. Frames are gathered into one column a pixel, so any length costs about the same."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from pyqtgraph import arrayToQPath
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QImage, QPainter, QPen

from core.pose.arrays import Floats, Ints, Mask
from core.pose.colours import LEFT, RIGHT
from core.pose.geometry import has_position
from core.pose.splits import Membership, Split
from core.review.findings import Flags
from core.review.stretches import worst_stretches
from tleap_gui import theme

_TICK_PIXELS = 90
_MARK_ROWS = np.array([[0, 0, 0, 1, 1]] * 2 + [[0, 0, 0, 1, 0]] + [[0, 0, 1, 1, 0]] * 2 + [[0, 1, 1, 1, 0]], np.bool_)
"""(rows, marks): which rows of the lane each `Mark` fills."""


@dataclass(frozen=True)
class FrameAxis:
    """The frames in view, and the pixels that they span."""

    frames: range
    left: float
    width: int

    def x_of(self, frame: float) -> float:
        return self.left + self.width * (frame - self.frames.start) / max(len(self.frames), 1)

    def frame_at(self, x: float) -> float:
        return self.frames.start + (x - self.left) / self.width * len(self.frames)

    @property
    def part(self) -> slice:
        return slice(self.frames.start, self.frames.stop)

    @cached_property
    def starts(self) -> Ints:
        """Where each column begins, counted from the first frame in view."""
        return np.linspace(0, len(self.frames), min(len(self.frames), self.width), endpoint=False).astype(int)


def paint_ruler(painter: QPainter, area: QRectF, scale: FrameAxis) -> None:
    least = _TICK_PIXELS * len(scale.frames) / scale.width
    step = next(size * 10**power for power in range(12) for size in (1, 2, 5) if size * 10**power >= least)
    painter.setPen(QColor(theme.ui.muted))
    for frame in range(-(-scale.frames.start // step) * step, scale.frames.stop, step):
        x = scale.x_of(frame + 0.5)
        painter.fillRect(QRectF(x, area.bottom() - 4, 1, 4), QColor(theme.ui.faint))
        if x + 4 + painter.fontMetrics().horizontalAdvance(f"{frame:,}") < area.right():
            painter.drawText(
                QRectF(x + 4, area.top(), _TICK_PIXELS, area.height()), Qt.AlignmentFlag.AlignVCenter, f"{frame:,}"
            )


def paint_labels(painter: QPainter, area: QRectF, scale: FrameAxis, marks: Ints, membership: Membership) -> None:
    """Each kind of label has a height of its own, as well as a colour."""
    colours = _argb(theme.ui.base, theme.ui.faint, theme.ui.muted, LEFT, RIGHT)  # in the order of Mark
    columns = np.maximum.reduceat(marks[scale.part], scale.starts)
    if 2 * len(columns) > scale.width:  # a lone label gets two pixels, to be seen
        columns[1:] = np.maximum(columns[1:], columns[:-1])
    _paint_cells(painter, area, scale, np.where(_MARK_ROWS[:, columns], colours[columns], colours[0]))
    for block in (block for block in membership.blocks if block.split != Split.GAP):
        held = QRectF(
            scale.x_of(block.start), area.top(), scale.x_of(block.stop) - scale.x_of(block.start), area.height()
        )
        painter.fillRect(held.intersected(area), QBrush(QColor(theme.ui.text), Qt.BrushStyle.BDiagPattern))


def paint_mask(painter: QPainter, area: QRectF, scale: FrameAxis, holds: Mask, colour: str) -> None:
    """Fill each column of pixels in which the mask is true for any frame."""
    _paint_cells(
        painter,
        area,
        scale,
        _argb(theme.ui.base, colour)[np.maximum.reduceat(holds[scale.part], scale.starts).astype(int)][None],
    )


def paint_flags(painter: QPainter, area: QRectF, scale: FrameAxis, frames: Ints) -> None:
    """`frames` are in view."""
    marked = np.unique(np.searchsorted(scale.starts, frames - scale.frames.start, "right") - 1)
    width = max(scale.width / len(scale.starts) - 1, 2)
    for x in (scale.left + marked * scale.width / len(scale.starts)).tolist():
        painter.fillRect(QRectF(x, area.top(), width, area.height()), QColor(theme.ui.error))


def paint_worst(painter: QPainter, area: QRectF, scale: FrameAxis, flags: Flags, own: Mask) -> None:
    """`flags` are in view. A taller mark is worse, and one that is not of the `own` animal is hollow."""
    columns, count = np.searchsorted(scale.starts, flags.frames - scale.frames.start, "right") - 1, len(scale.starts)
    scores = worst_stretches(
        np.bincount(columns, flags.scores, count) / np.diff(scale.starts, append=len(scale.frames))
    )
    filled, step = np.bincount(columns, own, count) > 0, scale.width / count
    for column in np.flatnonzero(scores).tolist():
        height = round(area.height() * (0.4 + 0.6 * scores[column] / scores.max()))
        mark = QRectF(scale.left + column * step, area.bottom() - height, max(step - (step > 7), 2), height)
        painter.fillRect(mark, QColor(theme.ui.error))
        if not filled[column]:
            painter.fillRect(mark.adjusted(step > 4, 2, -(step > 4), -1), QColor(theme.ui.base))


def paint_shares(painter: QPainter, area: QRectF, scale: FrameAxis, shares: Floats, colour: str) -> None:
    """A bar with a share from 0 to 1 for each column. Even a small lack dims its column, so that a gap shows."""
    blank, full = (_argb(own).view(np.uint8).astype(float) for own in (theme.ui.base, theme.off_picture(colour)))
    strength = np.select([shares > 1 - 1e-6, shares > 0], [1, 0.2 + 0.35 * shares])[:, None]
    cells = (blank + strength * (full - blank)).astype(np.uint8).view(np.uint32)
    _paint_cells(painter, area, scale, cells.reshape(1, -1))


def paint_confidence(painter: QPainter, area: QRectF, scale: FrameAxis, doubts: Ints, seen: Mask) -> None:
    """`doubts` are rows of `PredictionCache.uncertainty`. A column shows its worst frame, so that a bad one shows."""
    lowest = (101 - np.maximum.reduceat(doubts[:, scale.part], scale.starts, axis=1)) / 100
    uncertainty = np.interp(lowest, (0.3, 0.9, 1), (1, 0.25, 0))[..., None]
    sure, unsure = (_argb(colour).view(np.uint8) for colour in (theme.ui.selected, theme.ui.unsure))
    cells = np.ascontiguousarray(sure + uncertainty * (unsure - sure.astype(float)), np.uint8).view(np.uint32)[..., 0]
    rows, (base, faint) = np.arange(round(area.height()))[:, None], _argb(theme.ui.base, theme.ui.faint)
    if len(doubts) == 1:  # there is room for bars, which grow with the doubt
        cells = np.where(rows >= (len(rows) - 2) * (1 - uncertainty[..., 0]), cells, base)
    else:
        cells, lowest = (own[rows[:, 0] * len(doubts) // len(rows)] for own in (cells, lowest))
    stripes = np.maximum.reduceat(seen[scale.part], scale.starts) & (rows % 3 == 0)  # where no animal was found
    _paint_cells(painter, area, scale, np.where(lowest > 1, np.where(stripes, faint, base), cells))


def paint_traces(painter: QPainter, area: QRectF, scale: FrameAxis, values: Floats, colours: list[str]) -> None:
    """`values` are (points, frames): one coordinate. Larger ones are lower down. The second point's line is bold."""
    ranges = np.array([reduce.reduceat(values[:, scale.part], scale.starts, axis=1) for reduce in (np.fmin, np.fmax)])
    if not np.isfinite(ranges).any():
        return
    low, high = float(np.nanmin(ranges)), float(np.nanmax(ranges))
    tops, bottoms = area.top() + 2 + (ranges - low) / max(high - low, 1) * (area.height() - 4)
    x = scale.left + (np.arange(len(scale.starts)) + 0.5) * scale.width / len(scale.starts)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, len(scale.frames) < scale.width)
    for bold, (top, bottom, colour) in enumerate(zip(tops, bottoms, colours, strict=True)):
        middle = (top + bottom) / 2
        ends = np.concatenate(
            [
                np.column_stack([x, top - 0.6, x, bottom + 0.6]),
                np.column_stack([x[:-1], middle[:-1], x[1:], middle[1:]]),
            ]
        )
        path = arrayToQPath(*ends[has_position(ends)].reshape(-1, 2).T, connect="pairs")
        for shift in range(1 + bold):  # a wider pen is many times slower
            painter.strokePath(path.translated(0, shift), QPen(QColor(colour), 0))
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)


def paint_name(painter: QPainter, area: QRectF, name: str) -> None:
    """In a lane's corner, on a plate that keeps it legible over a trace."""
    plate, colour = painter.boundingRect(area, Qt.AlignmentFlag.AlignTop, f" {name} "), QColor(theme.ui.base)
    colour.setAlpha(210)
    painter.fillRect(plate, colour)
    painter.setPen(QColor(theme.ui.muted))
    painter.drawText(plate, f" {name} ")


def _argb(*colours: str) -> Ints:
    return np.array([QColor(colour).rgba() for colour in colours], np.uint32)


def _paint_cells(painter: QPainter, area: QRectF, scale: FrameAxis, cells: Ints) -> None:
    cells = np.ascontiguousarray(cells, np.uint32)
    painter.drawImage(
        area, QImage(cells.data, cells.shape[1], cells.shape[0], cells.strides[0], QImage.Format.Format_RGB32)
    )
    for frame in scale.frames[1:] if scale.width > 7 * len(scale.frames) else ():
        painter.fillRect(QRectF(round(scale.x_of(frame)), area.top(), 1, area.height()), QColor(theme.ui.base))
