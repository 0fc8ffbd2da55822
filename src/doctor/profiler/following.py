"""Following one alarm back through the marks of all of them."""

from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta

from doctor.profiler.checkpoints import Chain, Mark, Point, causes

# Only checkpoints that have marks, and those in the order of time.
Marks = Mapping[Point, Sequence[Mark]]


def way_of(end: Mark, marks: Marks, chain: Chain) -> list[Mark]:
    """The marks that led to `end`, itself, and its answer if one is known."""
    way, ids, peers = [end], end.ids, marks[end.point]
    earlier = [point for point in causes(chain, end.point) if point in marks]
    for position, point in enumerate(earlier):
        effect = way[-1]
        linked = _linked(marks[point], ids)
        pool = linked or marks[point]
        further = (_linked(marks[p], ids) for p in earlier[position + 1 :])
        floor = None
        if not linked:
            floor = next((m[0].at for m in further if m), None)
            peers = marks[effect.point]
        cause = _likeliest(pool, peers, effect, floor)
        step = chain.get(point)
        if step and step.may_be_overtaken and cause.at > effect.at:
            continue
        way.append(cause)
        ids, peers = ids | cause.ids, pool
    return [*reversed(way), *_answer(end, marks)]


def _linked(marks: Sequence[Mark], ids: frozenset[str]) -> list[Mark]:
    most = max(len(mark.ids & ids) for mark in marks)
    return [mark for mark in marks if most and len(mark.ids & ids) == most]


def _likeliest(
    pool: Sequence[Mark],
    peers: Sequence[Mark],
    effect: Mark,
    floor: datetime | None,
) -> Mark:
    """The cause of one of `peers`, where no id tells which it is."""

    def misfit(mark: Mark) -> timedelta:
        early = floor - mark.at if floor else timedelta()
        return max(mark.at - effect.at, early, timedelta())

    best = min(reversed(pool), key=misfit)
    # A queue keeps its order, however long it grows and whatever clocks say.
    if len(pool) == len(peers):
        in_turn = pool[peers.index(effect)]
        if misfit(best) or not misfit(in_turn):
            return in_turn
    return best


def _answer(end: Mark, marks: Marks) -> list[Mark]:
    answers = marks.get(Point.HANDLED_ALARM)
    if end.point is not Point.RECEIVED_ALARM or not answers:
        return []
    linked = _linked(answers, end.ids)
    if not linked and end.ids and all(answer.ids for answer in answers):
        return []  # they are to other alarms
    pool = linked or answers
    return [next((mark for mark in pool if mark.at >= end.at), pool[-1])]
