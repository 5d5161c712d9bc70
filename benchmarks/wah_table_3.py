"""Simulate Table 3 of Wah et al., and print our averages beside the published ones."""

import numpy as np

from tuner.stats import generalization as wah

TRIALS = 10_000
SIZES = (5, 10, 30)
MEANS, DEVIATIONS = np.array([[0.336, -0.129, 0.514], [1.231, 0.222, 0.456]])
PUBLISHED = {
    "interval": [[0.652, 0.725, 0.849], [0.202, 0.097, 0.012], [0.940, 0.991, 1.000]],
    "likeliest mean": [[0.300, 0.287, 0.345], [-0.113, -0.120, -0.126], [0.466, 0.474, 0.502]],
    "Bayes": [[0.718, 0.786, 0.876], [0.212, 0.114, 0.020], [0.949, 0.993, 1.000]],
}


def trial(rng: np.random.Generator, size: int) -> list[list[float | None]]:
    samples = rng.normal(MEANS, DEVIATIONS, (size, 3)).T
    prior = wah.estimate_prior(samples.mean(axis=1))
    assert prior
    return [
        [wah.win_by_interval(s), wah.likeliest_mean(s, prior), wah.win_by_bayes(s, prior)]
        for s in samples
    ]


def main() -> None:
    rng = np.random.default_rng(1)
    ours = np.array([np.mean([trial(rng, size) for _ in range(TRIALS)], axis=0) for size in SIZES])
    for column, (name, published) in enumerate(PUBLISHED.items()):
        for row in range(3):
            pairs = zip(ours[:, row, column], published[row], strict=True)
            print(f"| {name} | {row + 1} |", *(f"{a:.3f} ({b:.3f}) |" for a, b in pairs))


if __name__ == "__main__":
    main()
