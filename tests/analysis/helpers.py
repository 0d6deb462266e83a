import numpy as np

from core.analysis.trajectory import Trajectory


def trajectory_of(xy, times, time_from="timestamps"):
    labelled, interpolated = np.zeros((2, *xy.shape[:2]), bool)
    return Trajectory(xy, np.ones(xy.shape[:2]), labelled, interpolated, times, time_from)
