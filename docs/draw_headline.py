"""Draws the README's figure from the kept run of learned-stack."""

from keep_results import DOCS, kept_rows
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

LINES = [
    ("Network with a learned stack", "stack-rnn", "accuracy", "o-", "#0072b2"),
    ("LSTM", "lstm", "accuracy", "D-", "#009e73"),
    ("Transformer", "transformer", "accuracy", "s-", "#d55e00"),
]

if __name__ == "__main__":
    rows = [row for row in kept_rows("learned-stack", "accuracy") if row["task"] == "arithmetic"]
    figure = Figure(figsize=(7, 3.4), layout="constrained")
    axes = figure.subplots()
    for label, pipeline, value, style, colour in LINES:
        points = [row for row in rows if row["pipeline"] == pipeline]
        lengths = [int(row["arithmetic.length"]) for row in points]
        axes.plot(lengths, [float(row[value]) for row in points], style, color=colour, label=label)
    axes.axvspan(0, 40, color="#eeeeee", zorder=0)
    axes.text(20, 0.04, "Training lengths", ha="center", color="#555555")
    axes.set(xlim=(0, 165), ylim=(0, 1.05), ylabel="Right answers")
    axes.set_xlabel("Tokens in an arithmetic expression")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, loc="upper right", bbox_to_anchor=(1, 0.88))
    figure.savefig(DOCS / "figures/headline.png", dpi=120)
