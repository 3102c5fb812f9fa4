"""Line plots: the loss against the epoch, and the error against the number of samples."""

from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from scatterfill.figures import panels
from scatterfill.learning.model import Model
from scatterfill.numbers import percent
from scatterfill.study.config import HELD_OUT


def training(paths: list[Path]) -> Figure | None:
    models = [Model.load(path, weights=False) for path in paths]
    if not (names := list(dict.fromkeys(model.method["name"] for model in models))):
        return None
    figure, axes = panels.grid(1, len(names), 2.9, share=False)
    for model in models:
        one, epochs = axes[0, names.index(model.method["name"])], range(1, len(model.losses) + 1)
        one.semilogy(epochs, model.losses, "o-" if len(epochs) < 10 else "-", label=f"{model.train_size:,} samples")
        one.set(title=model.method["name"], xlabel="epoch", ylabel="training loss")
        one.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
        one.legend()
    return figure


def sweep(summary: pd.DataFrame) -> Figure | None:
    rows = summary[summary.test_set == HELD_OUT]
    rows = rows[rows.groupby("method").train_size.transform("nunique") > 1]
    if rows.empty:
        return None
    figure, axes = panels.grid(1, rows.noise.nunique(), 2.7)
    sizes = sorted(set(rows.train_size))
    for one, (noise, level) in zip(axes.flat, rows.groupby("noise"), strict=True):
        for method, line in level.groupby("method", sort=False):
            one.loglog(line.train_size, 100 * line.error, "o-", label=method)
        one.set(title=f"{percent(noise)} noise", xlabel="training samples", ylabel="mean error (%)")
        one.set_xticks(sizes, [f"{size:,}" for size in sizes])
        one.set_xticks([], minor=True)
    panels.label_outer(axes)
    axes[0, 0].legend()
    return figure
