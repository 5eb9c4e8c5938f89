"""Filtering, smoothing and path sampling for a hidden Markov chain s[t] with K states, in NumPy.

The arguments are those of `scan.log_likelihood`, as arrays with a last axis of parameter draws:

    log_likelihoods   (T, K, draws)      log P(y[t] | s[t] = k); zero at a gap
    transition        (T, K, K, draws)   P(s[t] = j | s[t-1] = i); broadcast it when constant
    initial           (K, draws)         P(s[-1] = k)
"""

from dataclasses import dataclass

import numpy as np

from modelkit.arrays import Array
from modelkit.filters import steps
from modelkit.filters.markov import pick


@dataclass(frozen=True)
class StateProbabilities:
    predicted: Array  # (T, K, draws): P(s[t] | y[..t-1])
    filtered: Array  # P(s[t] | y[..t])
    smoothed: Array  # P(s[t] | y[..T-1])
    backward: Array  # P(y[t+1..] | s[t]), up to a factor common to all states
    log_predictive: Array  # (T, draws): log P(y[t] | y[..t-1]), which sum to the log-likelihood


def smooth(log_likelihoods: Array, transition: Array, initial: Array) -> StateProbabilities:
    columns, peak = steps.rescale(list(log_likelihoods.swapaxes(0, 1)), np)
    likelihoods = np.stack(columns, axis=1)
    predicted, filtered, backward = (np.empty_like(likelihoods) for _ in range(3))

    # The matrix goes in as one column whose entries are whole rows: the steps then treat all
    # destinations in one array operation.
    probs = initial
    for t, likelihood in enumerate(likelihoods):
        (predicted[t],) = steps.predict(steps.normalise(probs), transition[t, :, None])
        probs = filtered[t] = predicted[t] * likelihood
    density = filtered.sum(axis=1)
    filtered /= density[:, None]

    message = backward[-1] = np.ones_like(probs)
    for t in range(len(likelihoods) - 1, 0, -1):
        (message,) = steps.backward(message, likelihoods[t], transition[t, None].swapaxes(1, 2))
        backward[t - 1] = message
    smoothed = backward * filtered
    smoothed /= smoothed.sum(axis=1, keepdims=True)
    return StateProbabilities(predicted, filtered, smoothed, backward, np.log(density) + peak)


def sample_paths(filtered: Array, transition: Array, rng: np.random.Generator) -> Array:
    """(T, draws): one joint draw of s[0..T-1] given all the data, for each parameter draw.

    Backward sampling (Chib 1996): s[t] | s[t+1] is proportional to filtered x transition.
    """
    dates, _, draws = filtered.shape
    paths = np.empty((dates, draws), dtype=int)
    paths[-1] = pick(filtered[-1], rng)
    for t in range(dates - 2, -1, -1):
        paths[t] = pick(filtered[t] * transition[t + 1][:, paths[t + 1], np.arange(draws)], rng)
    return paths


def most_likely_paths(log_likelihoods: Array, transition: Array, initial: Array) -> Array:
    """(T, draws): the path with the highest joint probability, by Viterbi's (1967) algorithm."""
    dates, _, draws = log_likelihoods.shape
    came_from = np.zeros(log_likelihoods.shape, dtype=int)
    with np.errstate(divide="ignore"):
        best = np.log(np.stack(steps.predict(initial, transition[0]))) + log_likelihoods[0]
        for t in range(1, dates):
            routes = best[:, None] + np.log(transition[t])
            came_from[t] = routes.argmax(axis=0)
            best = routes.max(axis=0) + log_likelihoods[t]
    paths = np.empty((dates, draws), dtype=int)
    paths[-1] = best.argmax(axis=0)
    for t in range(dates - 1, 0, -1):
        paths[t - 1] = came_from[t, paths[t], np.arange(draws)]
    return paths
