"""Draws the README's figure from the folder of a run of learned-stack: a line for each seed."""

import sys
from collections import defaultdict
from statistics import fmean

from keep_results import DOCS
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

import nsr

LINES = {
    "stack-rnn": ("Network with a learned stack", "o-", "#0072b2"),
    "lstm": ("LSTM", "D-", "#009e73"),
    "transformer": ("Transformer", "s-", "#d55e00"),
}
TRAINED, TICKS = 15, (5, 10, 15, 20, 40, 80, 160, 500)

if __name__ == "__main__":
    curves = defaultdict(lambda: defaultdict(list))
    for record in nsr.read_records(sys.argv[1]):
        row = record.to_dict()
        curves[row["pipeline"], row["seed"]][row["length"]].append(record.status == "correct")
    figure = Figure(figsize=(7, 3.4), layout="constrained")
    axes = figure.subplots()
    for (pipeline, seed), curve in curves.items():
        label, style, colour = LINES[pipeline]
        lengths = sorted(curve)
        shares, label = [fmean(curve[each]) for each in lengths], None if seed else label
        axes.plot(lengths, shares, style, color=colour, label=label, alpha=0.7, lw=1.2, ms=4)
    axes.axvspan(1, TRAINED, color="#eeeeee", zorder=0)
    axes.text(8.2, 0.04, "Training lengths", ha="center", color="#555555")
    axes.set(xscale="log", xlim=(4.5, 560), ylim=(0, 1.05), ylabel="Right answers")
    axes.set_xticks(TICKS, map(str, TICKS))
    axes.minorticks_off()
    axes.set_xlabel("Tokens in an arithmetic expression")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, loc="upper right", bbox_to_anchor=(1, 0.9))
    figure.savefig(DOCS / "figures/headline.png", dpi=120)
