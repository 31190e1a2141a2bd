"""Threads, signals, processes, messages, and life without scikit-learn."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from scant import Regressor, ScantWarning
from scant._messages import in_python_words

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
        ({"pretrained": "auto"}, "pretrained= is for images and texts"),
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
    message = 'column "--text" is odd; pass --missing=-9999, --method nn-gp, or add --fine-tune'
    expected = 'column "--text" is odd; pass missing=-9999, method="nn-gp", or add options={"fine_tune": True}'
    assert in_python_words(message) == expected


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
