"""A pyqtgraph plot in the app's style."""

from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import Qt

from tleap_gui import theme

pg.setConfigOptions(antialias=True, background=theme.BASE, foreground=theme.MUTED)


def quiet_plot() -> Any:
    """A PlotWidget that only shows: no menus, no zooming."""
    plot = pg.PlotWidget(enableMenu=False)
    plot.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    plot.setMouseEnabled(False, False)
    plot.hideButtons()
    plot.getPlotItem().layout.setContentsMargins(4, 8, 8, 4)
    for side in ("left", "bottom"):
        plot.getAxis(side).setPen(theme.LINE)
        plot.getAxis(side).setTextPen(theme.MUTED)
        plot.getAxis(side).setStyle(maxTickLevel=0, tickLength=3)
        plot.getAxis(side).enableAutoSIPrefix(False)
    return plot
