"""Herd ground robots over a line with one drone, as in Mission 7a of the IARC."""
