"""Printing figures as the docs show them."""

from collections.abc import Iterable


def print_row(cells: Iterable[object]) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def print_heading(title: str, *headings: str) -> None:
    print(f"\n## {title}\n")
    print_row(headings)
    print("|---" * len(headings) + "|", flush=True)
