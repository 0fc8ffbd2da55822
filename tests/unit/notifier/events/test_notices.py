from doctor.messages import Notice, Notices
from doctor.notifier.events import notices


def test_notices_about_one_resource_are_told_one_after_another():
    news = Notices(
        notices=[
            Notice(type='first', resource_id='a'),
            Notice(type='second', resource_id='a'),
            Notice(type='other', resource_id='b'),
            Notice(type='owner', resource_id='a', project_id='p'),
        ]
    )
    rounds = []
    while news:
        events = notices.of(news)
        rounds.append([event.type for event in events[:2]])
        news = notices.rest_of(news, events[2:])
    assert rounds == [['first', 'other'], ['second', 'owner']]
