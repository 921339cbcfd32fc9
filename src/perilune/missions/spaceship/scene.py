"""What the crossing looks like: in three dimensions, from above and from the side."""

from typing import Any

import numpy as np

from perilune.missions.spaceship.records import Params, Steering
from perilune.physics.rigid_body import attitude_of, to_world
from perilune.physics.vectors import X_AXIS
from perilune.sim.records import Array
from perilune.sim.shapes import Colour, Label, Line, Polygon, Scene, Shape, circle, disc

SPACE, RULE, GOAL, SHIP = (8, 10, 24), (70, 76, 104), (90, 220, 130), (255, 255, 255)
CAPTION = (160, 168, 200)
BODY, GHOST, TRACK, FLAME = (226, 170, 96), (92, 72, 52), (90, 200, 250), (255, 110, 40)
WIDTH_PX, VIEW_HEIGHT_PX = 640, {2: 420, 3: 280}
GHOSTS = 4  # earlier places of the bodies, in the picture of a whole flight


def path_scene(states: Any, params: Params) -> Scene:
    return scene(states, len(states) - 1, params, GHOSTS)


def scene(states: Any, moment: int, params: Params, ghosts: int = 0) -> Scene:
    bodies, counts, now = states.system.bodies, states.system.count, states[moment]
    axes = _axes(now.start, now.goal) if params.is_sampled else np.eye(3)
    places = bodies.position @ axes.T  # (time, body, axis)
    goal = axes @ now.goal

    # Frame the start, the goal, the bodies' first places, and as much of the path as stays near.
    length = np.linalg.norm(now.goal - now.start)
    radii = bodies.radius[0, : counts[0], None]
    near = places[:, 0][np.linalg.norm(places[:, 0] - goal, axis=1) < 1.2 * length]
    fixed = np.vstack([goal, places[0, : counts[0]] - radii, places[0, : counts[0]] + radii, near])
    middle = (fixed.max(axis=0) + fixed.min(axis=0)) / 2
    span = np.ptp(fixed, axis=0) + 0.25 * length
    views, height_px = params.dimensions - 1, VIEW_HEIGHT_PX[params.dimensions]
    px_per_unit = min(WIDTH_PX / span[0], height_px / span[1 : params.dimensions].max())

    shapes: list[Shape] = []
    for view in range(views):
        shown = [0, 1 + view]
        centre_px = np.array([WIDTH_PX / 2, height_px * (views - view - 0.5)])
        places_px = (places[: moment + 1, :, shown] - middle[shown]) * px_per_unit + centre_px
        goal_px = (goal[shown] - middle[shown]) * px_per_unit + centre_px
        shapes.append(Line(circle(goal_px, params.goal_radius * px_per_unit), GOAL, 1.5))
        earlier = np.linspace(0, moment, ghosts, endpoint=False).astype(int)
        for time, colour in [*((time, GHOST) for time in earlier), (moment, BODY)]:
            for body in range(1, counts[time]):
                radius_px = max(bodies.radius[time, body] * px_per_unit, 1.5)
                if colour == BODY:
                    shapes.append(disc(places_px[time, body], radius_px, colour))
                else:
                    shapes.append(Line(circle(places_px[time, body], radius_px), colour))
        shapes += _track(places_px[:, 0], states.thrust[: moment + 1].any(axis=1))
        shapes += _ship(now, params, axes[shown], places_px[-1, 0])
        if views > 1:
            label = ("from above", "from the side")[view]
            shapes.append(Label((10, centre_px[1] - height_px / 2 + 22), label, CAPTION))
    if views > 1:
        shapes.append(Line([(0, height_px), (WIDTH_PX, height_px)], RULE))
    size_px = (WIDTH_PX, height_px * views)
    return Scene((0, 0), size_px, size_px, SPACE, shapes)


def _axes(start: Array, goal: Array) -> Array:
    """Rows that put the goal to the right of the start."""
    ahead = (goal - start) / np.linalg.norm(goal - start)
    left = np.cross((0, 0, 1) if abs(ahead[2]) < 0.99 else (1, 0, 0), ahead)
    left /= np.linalg.norm(left)
    return np.array([ahead, left, np.cross(ahead, left)])


def _track(points_px: Array, burning: Array) -> list[Shape]:
    """The path so far, in another colour where the engine ran. A single kick is a dot."""
    edges = np.flatnonzero(np.diff(burning, append=False))
    burns = [points_px[first : last + 1] for first, last in edges.reshape(-1, 2)]
    marks = (
        disc(burn[0], 3, FLAME) if len(burn) <= 2 else Line(burn, FLAME, 2.5) for burn in burns
    )
    return [Line(points_px, TRACK, 1.5), *marks]


def _ship(state: Any, params: Params, axes: Array, place_px: Array) -> list[Shape]:
    def arrow(direction: Array, back_px: float, tip_px: float, colour: Colour) -> Polygon:
        along = direction / max(np.linalg.norm(direction), 1e-9)
        across = np.array([-along[1], along[0]]) * 4
        return Polygon(
            place_px + np.array([across, -across, along * tip_px]) - along * back_px, colour
        )

    turns = params.steering == Steering.NOSE
    heading = (
        to_world(attitude_of(state.rotor), X_AXIS) if turns else state.system.bodies[0].velocity
    )
    flame_px = 8 + 14 * min(np.linalg.norm(axes @ state.thrust) / params.engine.acceleration, 1)
    flames = [arrow(-(axes @ state.thrust), 0, flame_px, FLAME)] if state.thrust.any() else []
    return [*flames, arrow(axes @ np.array(heading), 5, 14, SHIP)]
