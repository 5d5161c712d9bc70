"""Local linear regression that picks its neighbours by leave-one-out (the thesis' annex B.1).

Arrays of inputs have a row for each input and a column for each example.
"""

import numpy as np

from tuner.problems.compiled import allocating_kernel, kernel

# The thesis gives neither number. The neighbours are counted for each coefficient of the model.
FEWEST_NEIGHBOURS, MOST_NEIGHBOURS = 3, 5
PRIOR_VARIANCE = 1e6  # its lambda: the recursion is a ridge regression with a penalty of 1 / lambda


@allocating_kernel
def predict(inputs: np.ndarray, outputs: np.ndarray, queries: np.ndarray) -> np.ndarray:
    """For each query, the prediction of the local model with the least leave-one-out error."""
    width = len(inputs) + 1
    most = min(MOST_NEIGHBOURS * width, len(outputs))
    fewest = min(FEWEST_NEIGHBOURS * width, most)
    design = np.ones((width, most))
    chosen = np.empty(queries.shape[1])
    for query in range(len(chosen)):
        neighbours = nearest(inputs, queries[:, query], most)
        for row in range(len(inputs)):
            for k in range(most):
                design[row + 1, k] = inputs[row, neighbours[k]] - queries[row, query]
        predictions, errors = local_models(design, outputs[neighbours], fewest)
        chosen[query] = predictions[errors.argmin()]
    return chosen


@allocating_kernel
def nearest(inputs: np.ndarray, query: np.ndarray, count: int) -> np.ndarray:
    """The examples closest to the query by Euclidean distance, the closest first."""
    distances = np.zeros(inputs.shape[1])
    for row in range(len(inputs)):
        centre = query[row]
        for example in range(len(distances)):
            distances[example] += (inputs[row, example] - centre) ** 2
    kept, kept_distances = np.zeros(count, np.int64), np.full(count, np.inf)
    for example, distance in enumerate(distances):
        if distance < kept_distances[count - 1]:
            place = min(example, count - 1)
            while place > 0 and kept_distances[place - 1] > distance:
                kept[place], kept_distances[place] = kept[place - 1], kept_distances[place - 1]
                place -= 1
            kept[place], kept_distances[place] = example, distance
    return kept


@allocating_kernel
def local_models(
    design: np.ndarray, outputs: np.ndarray, fewest: int
) -> tuple[np.ndarray, np.ndarray]:
    """The intercept and the leave-one-out mean square error on the first `fewest`, ... examples.

    The first row of `design` is ones, and the query is its origin. This is equations B.4 and B.5,
    with each example's residual and leverage also updated rather than computed again.
    """
    width, count = design.shape
    covariance, coefficients = PRIOR_VARIANCE * np.eye(width), np.zeros(width)
    gain, pulls = np.empty(width), np.empty(count)
    residuals, leverages = np.empty(count), np.empty(count)
    intercepts, errors = np.empty(count), np.empty(count)
    for k in range(count):
        _combine_rows(covariance, design[:, k], gain, width)
        _combine_rows(design, gain, pulls, k + 1)
        surprise = outputs[k]
        for row in range(width):
            surprise -= design[row, k] * coefficients[row]
        shrink = 1 / (1 + pulls[k])
        for row in range(width):
            weight = shrink * gain[row]
            coefficients[row] += weight * surprise
            for column in range(width):
                covariance[row, column] -= weight * gain[column]
        for example in range(k):
            residuals[example] -= shrink * surprise * pulls[example]
            leverages[example] -= shrink * pulls[example] ** 2
        residuals[k], leverages[k] = shrink * surprise, 1 - shrink
        if k + 1 >= fewest:
            intercepts[k], errors[k] = coefficients[0], _press(residuals, leverages, k + 1)
    return intercepts[fewest - 1 :], errors[fewest - 1 :]


@kernel
def _combine_rows(matrix: np.ndarray, weights: np.ndarray, total: np.ndarray, columns: int) -> None:
    for column in range(columns):
        total[column] = 0.0
    for row in range(len(weights)):
        weight = weights[row]
        for column in range(columns):
            total[column] += weight * matrix[row, column]


@kernel
def _press(residuals: np.ndarray, leverages: np.ndarray, count: int) -> float:
    total = 0.0
    for example in range(count):
        total += (residuals[example] / (1 - leverages[example])) ** 2
    return total / count
