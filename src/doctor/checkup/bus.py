"""Whether each broker of the bus lets Doctor in."""

from oslo_config import cfg

from doctor.checkup.finding import Finding, failed, misconfigured, ok, unknown
from doctor.core import bus, local_transport
from doctor.core.config import ConfigError
from doctor.drivers import broker

CHECK = 'bus'


def check(conf: cfg.ConfigOpts) -> list[Finding]:
    if conf.transport_url.startswith(local_transport.SCHEME):
        return [ok(CHECK, 'in-process, which suits only `doctor serve`')]
    try:
        nodes = broker.nodes(
            conf, 'DEFAULT', 'transport_url', conf.transport_url
        )
    except ConfigError as error:
        return [misconfigured(CHECK, error)]
    return [_check_node(node) for node in nodes] or [not_rabbit(CHECK)]


def _check_node(node: broker.Node) -> Finding:
    try:
        with node.connect() as connected:
            if difference := connected.disagreement(bus.EXCHANGE):
                return other_settings(CHECK, difference, "the other replicas'")
    except broker.BrokerError as error:
        return out_of_reach(CHECK, node, error, '[DEFAULT] transport_url')
    return ok(CHECK, f'RabbitMQ at {node.address}')


def not_rabbit(check: str) -> Finding:
    return unknown(check, 'only RabbitMQ can be checked', 'use rabbit://')


def other_settings(check: str, difference: str, whose: str) -> Finding:
    fix = (
        'set rabbit_quorum_queue, amqp_durable_queues and amqp_auto_delete '
        f'in [oslo_messaging_rabbit] to {whose} values'
    )
    return failed(check, difference, fix)


def out_of_reach(
    check: str, node: broker.Node, error: broker.BrokerError, option: str
) -> Finding:
    if isinstance(error, broker.LoginError):
        fix = (
            f'correct the user, password and virtual host in {option}, or '
            'run `rabbitmqctl set_permissions`'
        )
    else:
        fix = (
            f'start RabbitMQ there, or correct {option} and the ssl options '
            'in [oslo_messaging_rabbit]'
        )
    return failed(check, f'{node.address}: {error}', fix)
