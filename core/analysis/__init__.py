"""From keypoints to measures: cleaned trajectories, gait and open field."""
