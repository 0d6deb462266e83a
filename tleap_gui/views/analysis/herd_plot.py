"""One figure of every video: by group, over the dates, or over the time bins."""

import html
from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Signal

from core.analysis.groups import grouped, values_of
from core.analysis.metrics import shown
from core.analysis.rows import StudyRow
from tleap_gui import theme
from tleap_gui.views.common.plots import Chart, series_style
from tleap_gui.widgets import tip

_MOST_NAMES = 24
_MOST_MARKED_BINS = 40
"""More get a thin line without dots: a wide one through hundreds of bins takes Qt most of a second."""
_DAY = 86_400


class HerdPlot(Chart):
    """The open video's animal stands out. A dot is an animal in a video, and a click on it opens that."""

    chosen = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.plot.showGrid(y=True, alpha=0.4)
        self._legend = self.plot.addLegend(offset=(-8, 8))

    def show_groups(self, rows: Sequence[StudyRow], column: str, heading: str, tag: str, own: StudyRow | None) -> None:
        groups = grouped(values_of(rows, column), tag)
        self._begin(tag.replace("_", " ").capitalize(), heading, ("video", "animal", tag or "group", column))
        dots, rng = [], np.random.default_rng(0)
        for place, (name, values) in enumerate(groups.items()):
            spread = rng.uniform(-0.25, 0.25, len(values)) if len(values) > 1 else np.zeros(1)
            dots += [(place + shift, value, row) for (row, value), shift in zip(values, spread, strict=True)]
            middle = float(np.median([value for _, value in values]))
            self.plot.plot([place - 0.35, place + 0.35], [middle] * 2, pen={"color": theme.ui.text, "width": 2})
            self._rows += [(row.video.name, row.label, name, value) for row, value in values]
        names = list(enumerate(name or ("not given" if tag else "All videos") for name in groups))
        self.plot.getAxis("bottom").setTicks([names[:: len(names) // _MOST_NAMES + 1]])
        self.plot.setXRange(-0.6, len(groups) - 0.4, padding=0)
        self._dots(dots, own)

    def show_dates(
        self, rows: Sequence[StudyRow], column: str, heading: str, dates: Mapping[str, datetime], own: StudyRow | None
    ) -> None:
        self._begin("Date", heading, ("video", "animal", "subject", "date", column))
        values = sorted(
            ((dates[row.video.id], value, row) for row, value in values_of(rows, column) if row.video.id in dates),
            key=lambda dot: dot[0],
        )
        dots = [(day.replace(tzinfo=UTC).timestamp() / _DAY, value, row) for day, value, row in values]
        animals = defaultdict(list)
        for x, y, row in (dot for dot in dots if dot[2].subject):
            animals[row.subject].append((x, y))
        for subject, line in animals.items():
            pen = {"color": theme.ui.series[1], "width": 2} if own and subject == own.subject else theme.ui.line
            self.plot.plot(*zip(*line, strict=True), pen=pen)
        days = list({x: f"{day:%Y-%m-%d}" for (x, *_), (day, *_) in zip(dots, values, strict=True)}.items())
        self.plot.getAxis("bottom").setTicks([days[:: len(days) // 6 + 1]])
        if days:
            self.plot.setXRange(days[0][0] - 1, days[-1][0] + 1, padding=0.08)
        self._rows = [(row.video.name, row.label, row.subject, f"{day:%Y-%m-%d}", value) for day, value, row in values]
        self._dots(dots, own)

    def show_bins(self, rows: Sequence[StudyRow], column: str, heading: str, tag: str) -> None:
        """Each group's mean, with its standard error over videos."""
        self._begin(
            "Start of the time bin (s)", heading, (tag or "group", "start_s", column, "standard_error", "videos")
        )
        groups = grouped([(row, 0.0) for row in rows if row.bins], tag)
        for number, (name, members) in enumerate(groups.items()):
            bins: dict[float, list[float]] = defaultdict(list)
            for figures in (figures for row, _ in members for figures in row.bins):
                bins[figures[0].value] += [figure.value for figure in figures if figure.column == column]
            table = [
                (x, np.mean(own), np.std(own, ddof=1) / len(own) ** 0.5 if len(own) > 1 else 0, len(own))
                for x, own in sorted(bins.items())
                if own
            ]
            if table:
                x, y, error, _ = np.array(table).T
                title = html.escape(name or ("not given" if tag else "All videos"))
                few = len(table) <= _MOST_MARKED_BINS
                style = series_style(number, width=2 if few else 1, dots=few)
                self.plot.plot(x, y, name=title, **style)
                self.plot.addItem(pg.ErrorBarItem(x=x, y=y, height=2 * error, pen=style["pen"]["color"]))
                self._rows += [(name, *own) for own in table]
        self.plot.getAxis("bottom").setTicks(None)
        self.plot.enableAutoRange()

    def _begin(self, bottom: str, left: str, header: tuple[str, ...]) -> None:
        self.plot.clear()
        self._header, self._rows = header, []
        self._legend.setLabelTextColor(theme.ui.text)
        self.plot.enableAutoRange(axis="y")
        for side, text in (("bottom", bottom), ("left", left)):
            self.plot.setLabel(side, html.escape(text), color=theme.ui.muted)

    def _dots(self, dots: Sequence[tuple[float, float, StudyRow]], own: StudyRow | None) -> None:
        def is_own(row: StudyRow) -> bool:
            return own is not None and (row is own or bool(own.subject and row.subject == own.subject))

        def clicked(_: object, points: Any, __: object) -> None:
            self.chosen.emit(points[0].data())

        for mine, colour, size in ((False, theme.ui.series[0] + "b0", 7), (True, theme.ui.series[1], 11)):
            spots = [{"pos": (x, y), "data": row} for x, y, row in dots if is_own(row) == mine]
            item = pg.ScatterPlotItem(spots, brush=colour, pen=None, size=size, hoverable=True, hoverSize=13)
            item.opts["tip"] = lambda x, y, data: tip(f"{data.title}: {shown(y)}")
            item.sigClicked.connect(clicked)
            self.plot.addItem(item)
