"""The ways in and out: each channel behind the interface in `base`."""
