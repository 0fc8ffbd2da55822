from doctor.simulator import Simulator


def test_novas_aggregates_are_kept_with_the_rest_of_the_cloud(tmp_path):
    with Simulator(state_file=tmp_path / 'cloud.json') as first:
        id = first.aggregates.create('east').id
        east = first.aggregates.add_host(id, 'compute1')

    second = Simulator(state_file=tmp_path / 'cloud.json')

    assert second.aggregates.all() == [east]
    assert second.cloud.service('compute1').provider.aggregates == (east.uuid,)
