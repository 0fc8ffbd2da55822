"""Each kind of agent has its own way to name a host's uplinks."""

from doctor.drivers.neutron.topology import NeutronTopology
from doctor.inventory.ports import Uplinks
from doctor.simulator import Simulator
from tests.contract.clouds import connect


def test_agents_of_each_kind():
    with Simulator() as simulator:
        for host, said in [
            (
                'a',
                {'bridge_mappings': {'P1': 'br'}, 'tunnel_types': ['vxlan']},
            ),
            ('a', {'device_mappings': {'p2': ['ens1', 'ENS2']}}),
            ('b', {'bridge-mappings': 'p1:br-ex, p2:br-two'}),
            ('c', {'interface_mappings': {'p1': 'eth1'}}),
            ('c', {'dhcp_driver': 'dnsmasq'}),
        ]:
            simulator.cloud.add_agent(host, said)
        neutron = connect(NeutronTopology, simulator.credentials('doctor'))

        assert neutron.uplinks() == {
            'a': Uplinks(
                {'p1', 'overlay'}, direct_nics={('p2', 'ens1'), ('p2', 'ens2')}
            ),
            'b': Uplinks({'p1', 'p2', 'overlay'}),
            'c': Uplinks({'p1'}, {('p1', 'eth1')}),
        }
        assert list(neutron.uplinks('b')) == ['b']
