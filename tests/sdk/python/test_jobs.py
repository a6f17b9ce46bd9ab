import json
import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
import threading

import numpy as np
import pytest

import saltus
from scenes import BALL, ROOT, ball


def test_a_trajectory_is_the_closed_form():
    result = saltus.simulate(ball(), ["ball.position"])
    flight = result.time < np.sqrt(0.18)
    np.testing.assert_allclose(result.trajectory["ball.position"][flight, 1], 1 - 5 * result.time[flight] ** 2)
    assert result.impacts[0].time == pytest.approx(np.sqrt(0.18))
    assert set(result.impacts[0].between) == {"ball", "ground"}
    assert result.trajectory["world.energy"][0] == pytest.approx(21)
    assert saltus.simulate(ball(), "ball.velocity", rows=3).time.tolist() == [0, 0.5, 1]


def test_the_gradient_is_that_of_the_program(tmp_path):
    ball().save(tmp_path / "ball.toml")
    words = [sys.executable, "-m", "saltus", "grad", tmp_path / "ball.toml", "--wrt", "ball.velocity", "--json"]
    printed = json.loads(subprocess.run(words, capture_output=True, check=True).stdout)
    result = saltus.gradient(ball(), ["ball.velocity"])
    assert result.loss == printed["loss"]
    assert result.gradient["ball.velocity"].tolist() == printed["gradient"]["ball.velocity"]


def test_replace_leaves_the_scene_and_takes_any_key():
    scene = ball()
    heavier = scene.replace({"ball.mass": scene["ball.mass"] + 1, "ball.position.y": 2})
    assert (scene["ball.mass"], heavier["ball.mass"], heavier["ball.position"].tolist()) == (2, 3, [0, 2])
    other = heavier.replace({"world.steps": 4, "contact.type": "lcp", "ball.force": np.ones((2, 2))})
    assert (other.steps, other["ball.mass"], other.describe("ball.force").shape) == (4, 3, (2, 2))
    assert "ball.radius" in scene
    assert "ball.radios" not in scene


def test_optimize_reports_progress_and_can_be_stopped():
    seen = []
    optimum = saltus.optimize(ball({"world.duration": 0.6}), "ball.velocity", progress=seen.append)
    assert optimum.converged
    assert optimum.loss < 1e-12 < optimum.initial_loss
    assert saltus.simulate(optimum.scene).loss == optimum.loss
    assert seen[-1].done > seen[0].done

    assert not saltus.optimize(ball(), "ball.velocity", progress=lambda progress: True).converged
    with pytest.raises(ZeroDivisionError):
        saltus.optimize(ball(), "ball.velocity", progress=lambda progress: 1 / 0)


def test_fit_takes_arrays():
    recording = saltus.simulate(ball({"world.duration": 0.7}), ["ball.position", "ball.velocity"]).trajectory
    guess = ball({"contact.restitution": 0.7, "loss.miss": {"type": "tracking", "of": "ball.position"}})
    assert saltus.fit(guess, recording, "contact.restitution").variables["contact.restitution"] == pytest.approx(0.5)


def test_a_fit_says_what_it_determines_and_goes_back_into_the_file(tmp_path):
    tracking = {"loss.swing": {"type": "tracking", "of": "cart.position"}, "world.duration": 0.3}
    guess = saltus.Scene.load(ROOT / "examples/python/cart_pole.toml", tracking | {"cart.velocity": [1, 2]})
    recording = saltus.simulate(guess.replace({"cart.damping": [2, 0.1]}), ["cart.position", "cart.velocity"])
    fitted = saltus.fit(guess.replace({"cart.damping": [1, 0.2]}), recording.trajectory, "cart.damping")
    assert fitted.explains_data
    assert [list(each.terms) for each in fitted.determined] == [[name] for name in fitted.names]
    assert fitted.rank == 2
    assert np.sqrt(np.diag(fitted.covariance)) == pytest.approx(fitted.standard_error["cart.damping"])
    assert saltus.export(fitted.scene, urdf=tmp_path / "new.urdf") == ["cart.damping"]
    assert saltus.Scene.load(tmp_path / "new.urdf")["robot.damping"][-2:] == pytest.approx([2, 0.1])


def test_audit_tells_right_from_wrong():
    assert saltus.audit(ball(), "ball.position").all_right
    with pytest.warns(saltus.SimulationWarning, match="can be wrong"):
        found = saltus.audit(ball({"contact.type": "lcp"}), "ball.position.y")
    assert found.audit["ball.position.y"].verdict == "wrong"


def test_a_result_shows_its_report(tmp_path):
    optimum = saltus.optimize(ball(), "ball.velocity")
    assert "ball.velocity" in optimum._repr_html_()
    assert optimum.save_report(tmp_path).is_file()
    assert saltus.simulate(saltus.Scene.load(tmp_path / "scene.toml")).loss == optimum.loss


def test_a_pickled_scene_finds_its_files_from_any_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(ROOT / "examples/python")
    scene = saltus.Scene.parse((ROOT / "examples/python/cart_pole.toml").read_text()).replace({"cart.damping": [1, 2]})
    pickled, expected = pickle.dumps(scene), saltus.simulate(scene).final["cart.position"]
    monkeypatch.chdir(tmp_path)
    assert saltus.simulate(pickle.loads(pickled)).final["cart.position"].tolist() == expected.tolist()


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_other_processes_take_simulators_and_return_results(method):
    simulator = saltus.Simulator(ball(), substeps=60)
    batch = np.tile(simulator.initial_state(), (64, 1))
    expected = simulator.step(batch)
    with multiprocessing.get_context(method).Pool(1) as pool:
        assert (pool.apply_async(simulator.step, [batch]).get(60) == expected).all()
        assert pool.apply_async(saltus.simulate, [ball()]).get(60).time[-1] == 1


@pytest.mark.parametrize(
    "job",
    [
        saltus.simulate,
        lambda scene: saltus.optimize(scene.replace({"optimize.starts": 2}), "ball.velocity"),
        lambda scene: saltus.Simulator(scene, substeps=100_000).step(np.tile([0, 1, 0, 0, 0, 0], (100_000, 1))),
    ],
)
def test_ctrl_c_interrupts_a_long_call(job):
    scene = ball({"world.steps": 10**9})
    threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        job(scene)


@pytest.mark.parametrize(
    ("action", "words"),
    [
        (lambda: saltus.Scene.load("nowhere.toml"), "nowhere.toml"),
        (lambda: saltus.Scene.parse(BALL + "radios = 1"), "radios"),
        (lambda: ball()["ball.velocty"], "velocity"),
        (lambda: ball().replace({"ball.position": [1, 2, 3, 4]}), "ball.position"),
        (lambda: ball().replace({"ball.mass": np.nan}), "ball.mass"),
        (lambda: ball().replace({"ball.mass": None}), "ball.mass"),
        (lambda: ball().replace({"ball.mas": 1}), "mass"),
        (lambda: saltus.simulate("ball.toml"), "Scene.load"),
        (lambda: saltus.simulate(ball(), [3]), "path"),
        (lambda: saltus.gradient(ball(), "ball.mass", mode="back"), "reverse"),
        (lambda: saltus.fit(ball(), {"time": [0, 1], "ball.position": [0, 1]}, "ball.mass"), "ball.position"),
    ],
)
def test_bad_input_is_named(action, words):
    with pytest.raises(saltus.InputError, match=words):
        action()
