"""scant's random convolutions beside aeon's MiniRocket. They give 9,984 and 9,996 features of 64 series of 256 steps.

The two draw different filters, so their features cannot be compared. `scant selftest` checks ours against float64.
"""

import time

import numpy as np

from sides import Scant, Time

NAME = "random-convolutions/64x256x1x156"
SAMPLES = 25


def time_both(scant: Scant, threads: int) -> tuple[Time, Time]:
    """scant's time and aeon's. Neither includes compiling, or fitting the thresholds."""
    from aeon.transformations.collection.convolution_based import MiniRocket

    series = np.random.default_rng(0).normal(size=(64, 1, 256)).astype(np.float32)
    peer = MiniRocket(n_jobs=threads, random_state=0).fit(series)
    if peer.transform(series).shape != (64, 9996):
        raise SystemExit("aeon gives another number of features")
    samples = []
    for _ in range(SAMPLES):
        start = time.perf_counter()
        peer.transform(series)
        samples.append(1e3 * (time.perf_counter() - start))
    [own] = (row for row in scant.call("bench", NAME) if row["name"] == NAME)
    return Time(own["ms"], own["spread"]), Time.of(samples)
