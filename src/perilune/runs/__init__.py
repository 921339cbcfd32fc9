"""Runs: their settings, folders, checkpoints, training and evaluation."""
