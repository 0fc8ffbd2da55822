"""What a case measures, what it is held to, and how that reads as a table."""

import math
import statistics
from dataclasses import dataclass

_HEADS = 'Case', 'Figure', 'p50', 'p99', 'Faults', 'Target', 'Met', 'Cloud'


@dataclass
class Figure:
    """`values` has one number for each fault, or else one for the run.

    `at_most` and `at_least` are limits by statistic: p50, p99 or max.
    """

    name: str
    values: list[float]
    unit: str = 'ms'
    at_most: dict[str, float] | None = None
    at_least: dict[str, float] | None = None
    cloud: str = 'simulated'
    faults: int | None = None  # if not one for each value

    def __post_init__(self):
        self.values = [round(value, 3) for value in self.values]
        if self.faults is None:
            self.faults = len(self.values)

    @property
    def p50(self):
        return statistics.median(self.values)

    @property
    def p99(self):
        """By nearest rank: the maximum, for fewer than 100 values."""
        return sorted(self.values)[math.ceil(0.99 * len(self.values)) - 1]

    @property
    def max(self):
        return max(self.values)

    @property
    def is_met(self):
        return all(
            getattr(self, name) <= limit
            for name, limit in (self.at_most or {}).items()
        ) and all(
            getattr(self, name) >= limit
            for name, limit in (self.at_least or {}).items()
        )

    @property
    def target(self):
        return ', '.join(
            f'{name if len(self.values) > 1 else ""} {sign} {limit:g}'.strip()
            for sign, limits in (('≤', self.at_most), ('≥', self.at_least))
            for name, limit in (limits or {}).items()
        )


def single(name, value, unit, at_most=None, at_least=None, **fields):
    """A figure of the run as a whole."""
    at_most, at_least = (
        None if limit is None else {'p50': limit}
        for limit in (at_most, at_least)
    )
    fields.setdefault('faults', 0)
    return Figure(name, [value], unit, at_most, at_least, **fields)


def table(figures_by_case):
    """In Markdown."""
    rows = [_HEADS, ['---'] * len(_HEADS)]
    for case, figures in figures_by_case.items():
        rows += [_row(case, figure) for figure in figures]
    return '\n'.join(f'| {" | ".join(row)} |' for row in rows)


def _row(case, figure):
    verdict = 'yes' if figure.is_met else '**no**'
    return (
        f'`{case}`',
        ', '.join(filter(None, (figure.name, figure.unit))),
        _number(figure.p50),
        _number(figure.p99) if len(figure.values) > 1 else '',
        str(figure.faults or ''),
        figure.target,
        verdict if figure.target else '',
        figure.cloud,
    )


def _number(value):
    return f'{value:,.0f}' if value >= 100 else f'{value:.3g}'
