"""The goal `apogee`: a fin-stable rocket leaves a rail, and brakes to top out at an altitude."""
