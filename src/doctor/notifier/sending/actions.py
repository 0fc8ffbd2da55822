"""The URLs that an alarm calls. No I/O."""

from doctor.drivers import webhook

MAX_ACTIONS = 100  # `[api] alarm_max_actions` is at most this
KINDS = ('alarm_actions', 'ok_actions', 'insufficient_data_actions')
LOG = 'log://'


def checked(text: str) -> str:
    url = text.strip()
    if url.lower().startswith('trust+'):
        raise ValueError(
            'Doctor makes no Keystone trusts; use an http:// or https:// URL, '
            'and verify the signature'
        )
    if not is_log(url):
        webhook.parse_url(url)
    return url


def is_log(url: str) -> bool:
    return url.lower().startswith(LOG)


def origin(url: str) -> str:
    return LOG if is_log(url) else webhook.origin(url)


def without_secrets(url: str) -> str:
    """The user part and the query are where tokens are usually put."""
    if is_log(url):
        return LOG
    parts = webhook.parse_url(url)
    return parts._replace(
        auth=parts.auth and '***', query=parts.query and '***', fragment=None
    ).url
