"""Taking turns, and printing the table."""

from collections.abc import Callable, Sequence
from statistics import median

Measure = Callable[[], float]


class Report:
    def __init__(self, rounds: int, conditions: str) -> None:
        self.rounds = rounds
        print(f"{conditions}; medians of {rounds} rounds\n")
        print_row("Work", "spinslip", "Beside", "Its figure", "Ratio (lowest to highest)")
        print_row(*["---"] * 5)

    def compare(self, work: str, unit: str, ours: Measure, beside: str, theirs: Measure) -> None:
        """The ratio is ours to theirs within each round. Who goes first alternates."""
        our_figures, their_figures = list[float](), list[float]()
        turns = [(ours, our_figures), (theirs, their_figures)]
        for _ in range(self.rounds):
            for measure, figures in turns:
                figures.append(measure())
            turns.reverse()
        ratios = [our / their for our, their in zip(our_figures, their_figures, strict=True)]
        spread = f"**{show(median(ratios))}** ({show(min(ratios))} to {show(max(ratios))})"
        print_row(work, f"{show(median(our_figures))} {unit}", beside, show(median(their_figures)), spread)

    def at_most(self, what: str, unit: str, figures: Sequence[float]) -> None:
        print_row(what, f"{show(max(figures))} {unit}", "", "", "")


def show(number: float) -> str:
    return f"{number:,.0f}" if number >= 20 else f"{number:.2f}"


def print_row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)
