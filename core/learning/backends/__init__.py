"""Where and how the networks run: devices, torch and OpenVINO."""
