"""One attempt at one delivery."""

import json
import logging
from collections.abc import Callable

from oslo_config import cfg

from doctor.core import clock, liveness
from doctor.core.config import ConfigError
from doctor.drivers import webhook
from doctor.drivers.addresses import Address
from doctor.notifier.sending import actions, signing
from doctor.notifier.sending.delivery import Attempt, Delivery

LOG = logging.getLogger(__name__)


class Sender:
    def __init__(
        self, conf: cfg.ConfigOpts, may_reach: Callable[[Address], bool]
    ) -> None:
        options = conf.notifier
        try:
            self._webhooks = webhook.Webhooks(
                options.timeout, may_reach, options.ca_file
            )
        except OSError as error:
            raise ConfigError('notifier', 'ca_file', error) from None

    def start(self) -> None:
        self._webhooks.start()

    def stop(self) -> None:
        self._webhooks.stop()

    def attempt(self, delivery: Delivery, keys: signing.Keys) -> Attempt:
        started_at = clock.now()
        status, error, is_final = None, None, False
        try:
            if actions.is_log(delivery.url):
                # Dumped anew, so that a tenant's text cannot break the line.
                LOG.info('Alarm: %s', json.dumps(json.loads(delivery.body)))
            else:
                status = self._post(delivery, keys)
        except webhook.WebhookError as failure:
            error = str(failure)
            is_final = isinstance(failure, webhook.ForbiddenAddressError)
        except Exception as failure:  # its text might quote the URL
            error = f'an unexpected {type(failure).__name__}'
        if status is not None and not 200 <= status < 300:
            error = f'the receiver answered {status}'
        return Attempt(started_at, clock.now(), status, error, is_final)

    def _post(self, delivery: Delivery, keys: signing.Keys) -> int:
        headers = {
            'Content-Type': 'application/json',
            'User-Agent': 'doctor',
            'x-openstack-request-id': f'req-{delivery.id}',
            **signing.headers(keys, delivery.id, delivery.body, clock.now()),
        }
        with liveness.waiting():
            return self._webhooks.post(delivery.url, delivery.body, headers)
