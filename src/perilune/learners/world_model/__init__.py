"""A model of the world, learned from frames, actions, rewards and endings.

An autoencoder turns a frame into a code, and a recurrent predictor moves the code on. Each is
written once, for NumPy and JAX alike. Only training imports JAX: `learner`, `fitting`,
`imagination`, and the two modules named for it.
"""
