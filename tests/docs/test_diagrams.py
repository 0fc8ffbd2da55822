import enum

from tools import diagrams
from tools.diagrams import Arrow


def test_the_diagrams_are_current():
    page = diagrams.PAGE.read_text()

    assert page == diagrams.redrawn(page), 'run `python -m tools.diagrams`'


def test_running_the_decisions_reaches_every_state():
    for name in 'evacuation', 'block':
        first, arrows = diagrams.machines()[name]

        reached = {a.target for a in arrows if a.source != a.target}
        assert reached == set(type(first))


def test_only_changes_that_can_be_reached_are_drawn():
    Lamp = enum.StrEnum(
        'Lamp', {'OFF': 'off', 'LIT': 'lit up', 'LOST': 'lost'}
    )
    arrows = [
        Arrow(Lamp.OFF, 'switch', Lamp.LIT),
        Arrow(Lamp.LIT, 'switch', Lamp.LIT),
        Arrow(Lamp.LOST, 'find', Lamp.OFF),
    ]

    assert diagrams.draw(Lamp.OFF, arrows).splitlines()[2:-1] == [
        '    state "lit up" as lit_up',
        '    [*] --> off',
        '    off --> lit_up: switch',
    ]
