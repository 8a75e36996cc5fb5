"""Times rivals in turn, in a seeded order, so that noise hits all alike."""

import random
import statistics
import time


def timed(action):
    began = time.perf_counter()
    action()
    return time.perf_counter() - began


def medians(samplers, runs, few=()):
    """Samplers in `few` are slow, and run about three times. A try that fails gives None and is left out."""
    dice, samples = random.Random(0), {name: [] for name in samplers}
    for run in range(runs):
        for name in dice.sample(list(samplers), len(samplers)):
            if (name not in few or run % -(-runs // 3) == 0) and (seconds := samplers[name]()):
                samples[name].append(seconds)
    return {name: statistics.median(taken) if taken else None for name, taken in samples.items()}
