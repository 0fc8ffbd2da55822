"""From rounds of probes to findings on the hosts and the monitor. No I/O."""

from collections.abc import Iterable

from doctor.monitor.probes import health
from doctor.monitor.probes.findings import UP, About, Finding, Findings
from doctor.monitor.probes.health import Path
from doctor.monitor.probes.plan import Plan, Round
from doctor.monitor.probes.sight import Limits, Sight, Tally, Vision, trouble

_SEES = Finding('up', remark='sees again')


class Watch:
    def __init__(
        self, networks: Iterable[str], limits: Limits, last_words: Findings
    ) -> None:
        self._limits = limits
        self._plan = Plan({})
        self._paths: dict[str, dict[str, Path]] = {}
        self._hosts = {a.host: f for a, f in last_words.items() if a.host}
        self._sights = dict.fromkeys(networks, Sight())
        self._retired: Findings = {}
        for about, finding in last_words.items():
            if about.host or finding.status == 'up':
                continue
            if about.network in self._sights:
                blind = Sight(blind_because='it was blind when it stopped')
                self._sights[about.network] = blind
            else:
                self._retired[about] = _SEES

    def observe(self, round: Round) -> Findings:
        """All that can be said now. What is in doubt is left out."""
        if round.plan is not self._plan:
            self._adopt(round.plan)
        if not self._paths:
            return dict(self._retired)
        self._look(round)
        findings = self._retired | {
            About(network=network): _finding(network, sight)
            for network, sight in self._sights.items()
        }
        visions = {n: sight.vision for n, sight in self._sights.items()}
        for host, paths in self._paths.items():
            before = self._hosts.get(host, UP)
            for network in before.silent_on:
                if network in paths and visions[network] is Vision.CLEAR:
                    paths[network].blamed_rounds += paths[network].misses > 0
            if finding := health.judge(before, paths, visions, self._limits):
                self._hosts[host] = findings[About(host)] = finding
        return findings

    def answering(self) -> frozenset[str]:
        """The hosts that have lately answered, and are not found down."""
        return frozenset(
            host
            for host, paths in self._paths.items()
            if self._hosts.get(host, UP).status != 'down'
            and any(path.answers for path in paths.values())
        )

    def _adopt(self, plan: Plan) -> None:
        """A path whose addresses have changed starts afresh."""
        earlier, self._plan, self._paths = self._paths, plan, {}
        for host, networks in plan.hosts.items():
            self._paths[host] = paths = {}
            for network, targets in networks.items():
                path = earlier.get(host, {}).get(network)
                if path is None or path.targets != targets:
                    path = Path(targets, misses=-self._limits.grace_rounds)
                paths[network] = path

    def _look(self, round: Round) -> None:
        tallies = {network: Tally() for network in self._sights}
        for host, paths in self._paths.items():
            blamed_on = self._hosts.get(host, UP).silent_on
            for network, path in paths.items():
                path.count(round, self._limits)
                if path.answering:
                    tallies[network].answering += 1
                elif network in blamed_on:
                    tallies[network].already_blamed += 1
                else:
                    tallies[network].lost += 1
        for network, targets in round.plan.references.items():
            answer = not targets.isdisjoint(round.answered)
            tallies[network].references_answer = answer
        dark = len(self._paths) > 1 and not round.answered
        for network, tally in tallies.items():
            why = trouble(tally, dark, self._limits)
            sight = self._sights[network]
            self._sights[network] = sight.after(why, self._limits)


def _finding(network: str, sight: Sight) -> Finding:
    if not sight.blind_because:
        return _SEES
    return Finding('down', remark=f'blind on {network}: {sight.blind_because}')
