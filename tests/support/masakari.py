"""The calls that masakari-monitors make, with the recipe's configuration."""

import configparser
from datetime import UTC, datetime

import openstack.connection
from keystoneauth1 import loading
from keystoneauth1.session import Session

from tests.support.senders import RECIPES


def client(account):
    config = configparser.ConfigParser()
    config.read(RECIPES / 'masakari/masakarimonitors.conf')
    api = dict(config['api'])
    own = account.keys() & {'auth_url', 'username', 'password'}
    api |= {key: account[key] for key in own}
    where = {
        'interface': api.pop('api_interface'),
        'region_name': api.pop('region'),
    }
    loader = loading.get_plugin_loader(api.pop('auth_type'))
    session = Session(loader.load_from_options(**api))
    return openstack.connection.Connection(
        session=session, **where
    ).instance_ha


def notify(client, host, event, cluster_status):
    return client.create_notification(
        type='COMPUTE_HOST',
        hostname=host,
        generated_time=datetime.now(UTC).replace(tzinfo=None),
        payload={
            'event': event,
            'cluster_status': cluster_status,
            'host_status': 'NORMAL',
        },
    )
