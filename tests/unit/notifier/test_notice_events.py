from doctor.messages import Notice, Notices
from doctor.notifier import notice_events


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
        events = notice_events.of(news)
        rounds.append([event.type for event in events[:2]])
        news = notice_events.rest_of(news, events[2:])
    assert rounds == [['first', 'other'], ['second', 'owner']]
