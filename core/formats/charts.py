"""Tables of scores, and drawing them for a page."""

from dataclasses import dataclass, field
from io import BytesIO
from math import isfinite
from typing import Any, Literal

import numpy as np

_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#777777", "#c9b800", "#000000")
"""Okabe and Ito's, which colour-blind eyes tell apart."""


@dataclass(frozen=True)
class ResultTable:
    name: str
    """For its files."""
    title: str
    corner: str
    columns: list[str]
    rows: dict[str, list[float]]
    """NaN where there is no figure."""
    published: dict[str, list[float]] = field(default_factory=dict)
    """Rows quoted from the paper, which are for its own data."""
    chart: Literal["bars", "lines"] | None = "bars"
    unit: Literal["percent", "p"] = "percent"

    def cells(self) -> list[tuple[str, ...]]:
        rows = self.rows | {f"Published: {name}": row for name, row in self.published.items()}
        style = ".2g" if self.unit == "p" else ".1f"
        return [
            (name, *(format(value, style) if isfinite(value) else "" for value in row)) for name, row in rows.items()
        ]


def draw_chart(table: ResultTable, kind: Literal["svg", "png"]) -> bytes:
    """A bar's published counterpart is a black dash."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    with rc_context({"text.parse_math": False, "font.size": 9}):  # a keypoint's name is not a formula
        figure = Figure(figsize=(8.5, 3.6), layout="constrained")
        axes, places = figure.subplots(), np.arange(len(table.columns))
        width, quoted = 0.8 / len(table.rows), []
        handles: list[Any] = []
        for number, (name, row) in enumerate(table.rows.items()):
            colour, x = _COLOURS[number % len(_COLOURS)], places - 0.4 + (number + 0.5) * width
            if table.chart == "lines":
                handles += axes.plot(places, row, color=colour, marker="o", markersize=3)
                continue
            handles.append(axes.bar(x, row, 0.92 * width, color=colour))
            if name in table.published:
                quoted = [axes.hlines(table.published[name], x - width / 2, x + width / 2, "black")]
        figure.legend(
            [*handles, *quoted], [*table.rows, *["Published"] * len(quoted)], loc="outside right upper", frameon=False
        )
        crowded = sum(map(len, table.columns)) > 70
        axes.set_xticks(places, table.columns, rotation=35 * crowded, ha="right" if crowded else "center")
        axes.set(title=table.title, ylabel="Correct keypoints, %", ylim=(0, 102), axisbelow=True)
        axes.set_xlabel("Threshold" if table.chart == "lines" else "")
        axes.grid(axis="y", color="#dddddd")
        axes.spines[["top", "right"]].set_visible(False)
        figure.savefig(drawing := BytesIO(), format=kind, dpi=150)
    return drawing.getvalue()
