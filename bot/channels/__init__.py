"""The ways in and out: one folder for each channel, behind the interface in `base`."""
