"""The outcome of a verification, for people and as JSON. No I/O."""

import statistics
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self

from doctor import profiler
from doctor.client.connection import Json
from doctor.client.text import printable
from doctor.verification.profiling import profile_of
from doctor.verification.trial import Trial
from doctor.verification.verdicts import Problem, problem_of


class Judged(NamedTuple):
    trial: Trial
    profile: profiler.Profile
    problem: Problem | None


@dataclass(frozen=True)
class Summary:
    drills: list[Judged]
    limit_ms: float

    @classmethod
    def of(cls, trials: Iterable[Trial], limit_ms: float) -> Self:
        """It asks for no more after one that was worse than slow."""
        drills = []
        for trial in trials:
            profile = profile_of(trial)
            problem = problem_of(trial, profile, limit_ms)
            drills.append(Judged(trial, profile, problem))
            if problem and problem.cause != 'too_slow':
                break
        return cls(drills, limit_ms)

    @property
    def worst(self) -> Judged:
        last = self.drills[-1]
        if last.problem and last.problem.cause != 'too_slow':
            return last
        return max(self.drills, key=lambda each: each.trial.ms or 0)

    @property
    def passed(self) -> bool:
        return self.worst.problem is None

    @property
    def verdict(self) -> str:
        trial, _, problem = self.worst
        if problem:
            return printable(f'Failed: {problem.detail}.')
        which = 'the slowest' if len(self.drills) > 1 else 'the'
        return (
            f'Passed: {which} signed webhook came in {trial.ms:,.1f} ms, and '
            f'the limit is {self.limit_ms:,g} ms.'
        )

    def as_json(self) -> Json:
        problem = self.worst.problem
        return {
            'passed': self.passed,
            'limit_ms': self.limit_ms,
            'problem': problem and problem._asdict(),
            'drills': [
                {
                    'id': trial.id,
                    'host': trial.host,
                    'server_count': trial.server_count,
                    'ms': trial.ms,
                    'problem': problem and problem._asdict(),
                    'profile': profiler.as_json(profile),
                }
                for trial, profile, problem in self.drills
                if trial.id
            ],
        }

    def lines(self) -> Iterator[str]:
        """The profile is that of the worst drill."""
        trial, profile, _ = self.worst
        if trial.id:
            yield printable(f'Drill {trial.id} on {trial.host}')
            if (count := trial.server_count) is not None:
                yield f'The map has {count} running server(s) there.'
            _, *without_its_title = profiler.draw(profile)
            yield from without_its_title
            yield ''
        times = [each.trial.ms for each in self.drills if each.trial.ms]
        if len(times) > 1:
            late = sum(ms > self.limit_ms for ms in times)
            yield (
                f'{len(times)} drills came: fastest {min(times):,.1f} ms, '
                f'median {statistics.median(times):,.1f} ms, '
                f'{late} past the limit.'
            )
