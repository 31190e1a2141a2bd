"""Threads, signals, processes, messages, and life without scikit-learn."""

import collections
import contextlib
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from scant import Regressor, ScantWarning
from scant._labels import targets_of
from scant._messages import Listener

pytestmark = pytest.mark.filterwarnings("ignore::scant.ScantWarning")
X = np.random.default_rng(0).normal(size=(40, 3))
PRELUDE = "import numpy as np, scant\nX = np.random.default_rng(0).normal(size=(40, 3)); y = X[:, 0] + X[:, 1]\n"


def run_python(code):
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=300, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def test_another_thread_runs_during_a_fit_and_ctrl_c_ends_it():
    """The fit would take days, and the signal comes from a thread that needs the GIL."""
    code = """
import logging, os, signal, threading
started = threading.Event()
logging.getLogger("scant").addFilter(lambda record: started.set())
logging.getLogger("scant").setLevel("INFO")
threading.Thread(target=lambda: (started.wait(), threading.Event().wait(0.5), os.kill(os.getpid(), signal.SIGINT))).start()
try:
    scant.Classifier(method="supervised", steps=10**9).fit(X, y > 0)
except KeyboardInterrupt:
    print("stopped", scant.Regressor(method="linear").fit(X, y).score(X, y) > 0.9)
"""
    assert run_python(PRELUDE + code) == "stopped True"


def test_threads_and_forked_processes_get_the_same_model():
    def fit(_):
        return Regressor(method="gp").fit(X, X[:, 0] + X[:, 1]).predict(X).sum()

    with ThreadPoolExecutor(4) as pool:
        (expected,) = set(pool.map(fit, range(4)))
    code = """
import multiprocessing
def fit(_): return float(scant.Regressor(method="gp").fit(X, y).predict(X).sum())
first = fit(0)
with multiprocessing.get_context("fork").Pool(2) as pool:
    print(*{first, *pool.map(fit, range(2))})
"""
    assert float(run_python(PRELUDE + code)) == expected


def test_only_numpy_is_required():
    block = (
        "import sys\nsys.modules.update(dict.fromkeys(['sklearn', 'pandas', 'polars', 'scipy', 'PIL', 'pyarrow']))\n"
    )
    code = """
import pickle
model = pickle.loads(pickle.dumps(scant.Regressor().set_params(method="linear").fit(X, y)))
print(model, model.get_params()["method"], model.score(X, y) > 0.9, issubclass(scant.NotFittedError, ValueError))
"""
    assert run_python(block + PRELUDE + code) == "Regressor(method='linear') linear True True"


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"method": "xgboost"}, "method: unknown variant `xgboost`"),
        ({"method": "cpc"}, "does not apply"),
        ({"folds": 99}, "folds= must be"),
        ({"options": {"lr": -1}}, r'options\["lr"\] must be'),
        ({"options": {"rate": 1}}, "unknown field `rate`"),
        ({"pretrained": "auto"}, "pretrained= is for images, texts and sounds"),
        ({"device": "quantum"}, "give device= one of"),
        ({"ignore": ["7"]}, "ignore="),
        ({"random_state": -1}, "random_state"),
    ],
)
def test_a_bad_argument_is_named_as_python_spells_it(arguments, words):
    with pytest.raises(ValueError, match=words) as caught:
        Regressor(**arguments).fit(X, X[:, 0])
    assert "--" not in str(caught.value)


def test_warnings_and_notes(capsys):
    with pytest.warns(ScantWarning, match="no better than a constant"):
        Regressor(method="forest", verbose=True).fit(X, np.arange(40) * 7 % 5)
    assert "40 labeled" in capsys.readouterr().err
    with pytest.warns(ScantWarning):
        Regressor(method="forest").fit(X, np.arange(40) * 7 % 5)
    assert not capsys.readouterr().err


def test_two_threads_fit_at_once_and_each_hears_its_own_notices(monkeypatch):
    heard, both_are_fitting = collections.defaultdict(list), threading.Barrier(2, timeout=120)
    hear = Listener.__call__

    def meet_and_hear(listener, kind, text):
        if "no better than a constant" in text:
            both_are_fitting.wait()
        heard[threading.current_thread().name].append(text)
        hear(listener, "note", text)

    monkeypatch.setattr(Listener, "__call__", meet_and_hear)
    fits = {
        "first": lambda: Regressor(method="forest").fit(X, np.arange(40) * 7 % 5),
        "second": lambda: Regressor(method="forest").fit(X[:30], np.arange(30) * 7 % 5),
    }
    threads = [threading.Thread(target=fit, name=name) for name, fit in fits.items()]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    first, second = (" ".join(heard[name]) for name in fits)
    assert "40 labeled" in first and "30 labeled" not in first and first.count("no better than a constant") == 1
    assert "30 labeled" in second and "40 labeled" not in second and second.count("no better than a constant") == 1


def test_a_short_fit_does_not_wait_for_a_long_one_on_another_thread():
    has_begun, may_end = threading.Event(), threading.Event()

    class Stopped(Exception):
        pass

    def wait_then_stop(kind, text):
        if kind == "progress":
            has_begun.set()
            may_end.wait(120)
            raise Stopped

    def fit_without_end():
        model = Regressor(method="nn", steps=10**9, folds=1)
        examples, listener = model._examples(X), Listener(False)
        reading = model._reading(examples, targets_of(X[:, 0], 40)[0], "training")
        device = model._device(listener)
        with contextlib.suppress(Stopped):
            device.train(wait_then_stop, [device.read(listener, reading, None)])

    thread = threading.Thread(target=fit_without_end)
    thread.start()
    try:
        assert has_begun.wait(120)
        assert Regressor(method="linear").fit(X, X[:, 0]).score(X, X[:, 0]) > 0.9
        assert thread.is_alive()
    finally:
        may_end.set()
        thread.join()


def test_the_stubs_match_the_native_module():
    command = [sys.executable, "-m", "mypy.stubtest", "scant._native", "--mypy-config-file", "pyproject.toml"]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout


def test_opening_an_adapter_without_a_desktop_prints_nothing():
    environment = {
        name: value for name, value in os.environ.items() if name not in ("XDG_RUNTIME_DIR", "WAYLAND_DISPLAY")
    }
    script = "import scant; scant.Regressor(method='linear', device=0).fit([[i % 7] for i in range(20)], [i % 7 for i in range(20)])"
    done = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, timeout=120, check=True)
    assert b"XDG_RUNTIME_DIR" not in done.stderr
