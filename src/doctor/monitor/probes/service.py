"""Three threads: one finds addresses, one probes, and one reports."""

import math
import os
import resource
import socket
from collections.abc import Sequence

from oslo_config import cfg

from doctor.core.config import ConfigError
from doctor.core.loop import Loop
from doctor.core.runtime import Part, Runtime
from doctor.inventory import queries
from doctor.inventory.model import Host
from doctor.messages import PROBE
from doctor.monitor.intake import Intake
from doctor.monitor.probes import icmp, networks
from doctor.monitor.probes.answers import AnswerStore
from doctor.monitor.probes.networks import ICMP, Network
from doctor.monitor.probes.plan import Plan
from doctor.monitor.probes.planner import Planner
from doctor.monitor.probes.prober import Prober
from doctor.monitor.probes.reporter import Reporter
from doctor.monitor.probes.sight import Limits
from doctor.monitor.probes.watch import Watch

# A new address needs ARP first, which repeats a lost request after a second.
_GRACE = 3


def parts(runtime: Runtime, intake: Intake) -> list[Part]:
    conf = runtime.conf.probes
    probed = networks.parse(
        conf.network, conf.reference, conf.decisive_networks
    )
    if not probed:
        return []
    witness = PROBE + runtime.conf.host
    reporter = Reporter(runtime.db, intake, witness)
    answers = AnswerStore(runtime.db, witness)
    return [reporter, answers, Probes(runtime, probed, reporter, answers)]


class Probes:
    def __init__(
        self,
        runtime: Runtime,
        probed: Sequence[Network],
        reporter: Reporter,
        answers: AnswerStore,
    ) -> None:
        conf = runtime.conf.probes
        self._db = runtime.db
        self._reporter = reporter
        self._answers = answers
        self._networks = [network.name for network in probed]
        self._limits = _limits(conf, probed)
        self._planner = Planner(probed, conf.hosts, conf.skip_hosts)
        if any(ICMP in network.ports for network in probed):
            _require_icmp()
        self._prober = Prober(conf.interval, conf.timeout)
        self._watch: Watch | None = None
        self._plan = Plan({})
        self._hosts: tuple[object, list[Host]] = None, []
        self._planning = Loop('planning probes', self._follow, interval=1)
        self._probing = Loop('probing', self._probe, conf.interval)

    def start(self) -> None:
        # Each TCP probe holds a file until it is answered.
        _, allowed = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (allowed, allowed))
        self._planning.start()
        self._probing.start()

    def stop(self) -> None:
        self._probing.stop()
        self._planning.stop()
        self._prober.close()

    def _follow(self) -> None:
        if self._watch is None:
            last_words = self._reporter.recall()
            self._watch = Watch(self._networks, self._limits, last_words)
        with self._db.read() as connection:
            version = queries.hosts_version(connection)
            if version != self._hosts[0]:
                self._hosts = version, queries.hosts(connection)
        self._plan = self._planner.plan(self._hosts[1])

    def _probe(self) -> float:
        round = self._prober.advance(self._plan)
        if round and self._watch:
            self._reporter.offer(self._watch.observe(round))
            self._answers.offer(self._watch.answering())
        return 0


def _limits(
    conf: cfg.ConfigOpts.GroupAttr, probed: Sequence[Network]
) -> Limits:
    return Limits(
        misses=conf.misses,
        blind_share=conf.blind_share,
        recovery_rounds=math.ceil(conf.recovery_period / conf.interval),
        decisive_rounds=math.ceil(conf.decisive_after / conf.interval),
        grace_rounds=math.ceil(_GRACE / conf.interval),
        decisive_networks=frozenset(n.name for n in probed if n.decisive),
    )


def _require_icmp() -> None:
    try:
        icmp.allowed_kind(socket.AF_INET)  # IPv6 goes by the same rights
    except OSError:
        problem = (
            f'icmp needs CAP_NET_RAW, or group {os.getegid()} in the sysctl '
            'net.ipv4.ping_group_range; tcp:PORT needs neither'
        )
        raise ConfigError('probes', 'network', problem) from None
