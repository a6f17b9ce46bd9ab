"""Swings a pole up by iLQR as a receding-horizon controller, on a cart that is heavier than the controller's model."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import saltus

Array = NDArray[np.float64]

scene = saltus.Scene.load(Path(__file__).with_name("cart_pole.toml"))
model = saltus.Simulator(scene, controls=["cart.torque.0"], substeps=4)
HORIZON = 40
GOAL = np.zeros(model.state_size)
Q, Q_END, R = np.diag([4, 1, 0.05, 0.02]), np.diag([100, 200, 10, 10]), 0.02 * np.eye(1)
STEP_SIZES = 0.5 ** np.arange(6)


def cost(states: Array, controls: Array) -> Array:
    """Of each plan of a batch. Time is the first axis."""
    errors = model.difference(states, GOAL)
    running = np.sum(errors[:-1] @ Q * errors[:-1], (0, -1)) + np.sum(controls @ R * controls, (0, -1))
    return np.asarray(running + np.sum(errors[-1] @ Q_END * errors[-1], -1))


def gains(states: Array, controls: Array) -> list[tuple[Array, Array]]:
    """The Riccati recursion. All steps are linearised at once, as a batch."""
    _, by_state, by_control = model.linearize(states[:-1], controls)
    errors = model.difference(states, GOAL)
    gradient, hessian = Q_END @ errors[-1], Q_END
    found = []
    for a, b, error, u in reversed(list(zip(by_state, by_control, errors, controls, strict=False))):
        q_u, q_uu, q_ux = R @ u + b.T @ gradient, R + b.T @ hessian @ b, b.T @ hessian @ a
        forward, feedback = -np.linalg.solve(q_uu, q_u), -np.linalg.solve(q_uu, q_ux)
        gradient, hessian = Q @ error + a.T @ gradient + q_ux.T @ forward, Q + a.T @ hessian @ a + q_ux.T @ feedback
        found.append((forward, feedback))
    return found[::-1]


def improve(x: Array, states: Array, controls: Array) -> tuple[Array, Array]:
    """One iteration from the state x. The line search tries all its step sizes as a batch."""
    tried_states, tried_controls = [np.tile(x, (len(STEP_SIZES), 1))], []
    for planned, u, (forward, feedback) in zip(states, controls, gains(states, controls), strict=False):
        off = model.difference(tried_states[-1], planned)
        tried_controls.append(u + np.outer(STEP_SIZES, forward) + off @ feedback.T)
        tried_states.append(model.step(tried_states[-1], tried_controls[-1]))
    all_states, all_controls = np.array(tried_states), np.array(tried_controls)
    best = np.argmin(cost(all_states, all_controls))
    return all_states[:, best], all_controls[:, best]


def main() -> Array:
    """Returns the last state."""
    x = model.initial_state()
    states, controls = np.tile(x, (HORIZON + 1, 1)), np.zeros((HORIZON, model.control_size))
    for tick in range(scene.steps // model.substeps):
        for _ in range(30 if tick == 0 else 2):
            states, controls = improve(x, states, controls)
        if tick % 10 == 0:
            print(
                f"{tick * model.step_length:.1f} s: cart {x[0]:6.3f} m, pole {x[1]:6.3f} rad, {controls[0, 0]:6.2f} N"
            )
        x = model.step(x, controls[0], parameters={"cart.cart.mass": 1.2})
        states = np.vstack([states[1:], model.step(states[-1], controls[-1])])
        controls = np.vstack([controls[1:], controls[-1]])
    return x


if __name__ == "__main__":
    main()
