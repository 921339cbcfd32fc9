"""A model of the world, learned from frames, actions, rewards and endings.

An autoencoder turns a frame into a code, and a recurrent predictor moves the code on. Each is
written once, for NumPy and JAX alike. Only `fitting`, `losses`, `imagination` and `learner`
import JAX.
"""
