"""The web page, as the night shift meets it."""

import html
import os
import subprocess
import uuid

import yaml
from playwright.sync_api import expect

from tests.support.browser import Visitor
from tests.support.deployment import BIN
from tests.support.maintenance import Run
from tests.support.nodes import Node
from tests.support.recovery import (
    crash,
    start_evacuating,
    start_fencing,
    wait_for_stages,
)
from tests.support.simulated_bmcs import start_with_bmcs
from tests.support.waiting import wait_until

HOSTILE = '"><img src=x onerror=alert(1)><script>alert(2)</script>{{7*7}}'


def log_in(visitor, world, page='', user='admin'):
    return visitor.log_in(world.sim.credentials(user), page)


def paste(world, line):
    """Into a real shell, in the test's own folder."""
    clouds = world.doctor.folder / 'clouds.yaml'
    admin = {'auth': world.sim.credentials('admin')}
    clouds.write_text(yaml.safe_dump({'clouds': {'admin': admin}}))
    done = subprocess.run(
        ['sh', '-c', line],
        cwd=world.doctor.folder,
        env={
            'PATH': f'{BIN}:{os.defpath}',
            'OS_CLIENT_CONFIG_FILE': str(clouds),
            'OS_CLOUD': 'admin',
        },
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def answer(visitor, word):
    return expect(visitor.verdict(word).locator('.answer'))


def test_a_failure_appears_by_itself_and_its_command_settles_it(idle, visitor):
    world = start_with_bmcs(idle, 'compute2', 'compute3')
    world.subscribe('tenant-a')
    page = log_in(visitor, world)
    answer(visitor, 'broken').to_have_text('No')
    answer(visitor, 'affected').to_have_text('Nobody')
    expect(visitor.verdict('protected')).to_contain_text('1 of 3 hosts cannot')

    world.fail('compute1', fenced=False)

    expect(visitor.verdict('broken')).to_contain_text('1 host down: compute1')
    answer(visitor, 'affected').to_have_text('2 projects')
    projects = page.locator('#projects tr')
    expect(projects.filter(has_text='tenant-a')).to_contain_text('2 delivered')
    expect(projects.filter(has_text='tenant-b')).to_contain_text('none fired')
    expect(page.locator('#needs')).to_contain_text('is really powered off')
    expect(page.locator('#faults')).to_contain_text('awaits a fence')
    expect(page.locator('#fleet')).to_contain_text('1 awaiting fence, 2 ok')

    paste(world, visitor.command('doctor fault confirm'))
    world.wait_until_marked('compute1')
    page.locator('#faults').get_by_role('link', name='compute1').click()

    expect(page.locator('#timeline')).to_contain_text('forced down')
    expect(page.locator('#servers tbody tr')).to_have_count(4)
    expect(page.locator('#deliveries tbody tr')).to_have_count(2)
    expect(page.locator('#profile')).to_contain_text('to handled alarm: first')
    widths = 'bars => bars.map(bar => bar.getBoundingClientRect().width)'
    assert max(page.locator('#profile rect').evaluate_all(widths)) > 30
    expect(page.locator('#needs')).to_have_count(0)

    world.mend('compute1')
    expect(page.locator('h1')).to_contain_text('cleared')


def test_a_refresh_keeps_focus_selection_and_scroll(world, visitor):
    def warn(component):
        fan = 'compute.host.degraded.fan'
        world.say(fan, hostname='compute1', component=component)

    warn('fan1')
    page = log_in(visitor, world, 'faults')
    page.set_viewport_size({'width': 800, 'height': 150})
    link = page.get_by_role('link', name='fan1')
    link.focus()
    link.select_text()

    warn('fan2')  # a row above it

    expect(page.get_by_role('link', name='fan2')).to_be_attached()
    expect(link).to_be_focused()
    assert page.evaluate('getSelection().toString()') == 'fan1 of compute1'
    assert page.evaluate('scrollY') > 0


def test_it_says_when_it_is_blind_or_out_of_date(idle, visitor):
    world = start_with_bmcs(idle)
    page = log_in(visitor, world)
    stale = page.locator('#stale')
    expect(visitor.verdict('protected')).to_contain_text('No monitor has been')
    world.report('compute1', 'up')
    answer(visitor, 'protected').to_have_text('Yes')

    world.doctor.stop('inspector')
    answer(visitor, 'broken').to_have_text('Not known')
    answer(visitor, 'protected').to_have_text('No')
    visitor.open('hosts')
    expect(page.locator('#doubts')).to_contain_text('inspector is stopped')

    world.doctor.stop('api')
    expect(stale).to_be_visible()
    expect(stale).to_contain_text('Doctor does not answer')
    world.doctor.start('api')
    expect(stale).to_be_hidden()

    visitor.context.clear_cookies()
    expect(stale).to_be_visible()
    expect(stale).to_contain_text('Your login has ended')


def test_other_peoples_text_stays_text(idle, visitor):
    world = idle
    world.cloud._save(world.ids('compute1')[0], name=HOSTILE + '\u202e')
    world.doctor.start()
    wait_until(lambda: HOSTILE in str(world.operator.host('compute1')))
    world.operator.create_domain(HOSTILE, 'rack', ['compute1'])
    world.operator.silence(HOSTILE, host='compute3', duration=600)
    world.operator.add_provisioning_component(HOSTILE, 'port', HOSTILE)
    run = Run(world, 'compute2', purpose=HOSTILE, reply_timeout=600)
    world.report('compute1', cause=HOSTILE)
    wait_until(lambda: world.fault('compute1')['servers'])
    fault = world.fault('compute1')['id']
    page = log_in(visitor, world, 'faults')

    world.say('compute.process.down', hostname='compute2', process=HOSTILE)

    expect(page.locator('#open')).to_contain_text(HOSTILE)  # by a refresh
    for path in (
        *('', 'hosts', 'hosts/compute1', 'faults', 'provisioning'),
        *('maintenance', f'maintenance/{run.id}', f'faults/{fault}'),
    ):
        visitor.open(path)
        expect(page.locator('main')).to_contain_text(HOSTILE)
        assert page.locator('main img, main script, [style]').count() == 0
    expect(page.locator('#servers')).to_contain_text(rf'{HOSTILE}\u202e')


def test_the_policy_stops_what_the_escaping_might_miss(idle, browser):
    idle.doctor.start('api')
    visitor = Visitor(browser, idle.doctor.api)
    visitor.open()

    has_run = visitor.page.evaluate(
        """() => {
            const script = document.createElement('script');
            script.textContent = 'window.hasRun = true';
            document.body.append(script);
            return window.hasRun ?? false;
        }"""
    )

    visitor.context.close()
    assert not has_run
    assert 'Content Security Policy' in visitor.misdeeds[0]


def test_a_tenant_is_refused_and_sees_no_host(world, visitor):
    run = Run(world, 'compute2', reply_timeout=600)
    world.fail('compute1')
    fault = world.fault('compute1')['id']
    page = log_in(visitor, world, user='tenant-a')

    for path in (
        *('', 'hosts', 'hosts/nowhere', 'faults', f'faults/{fault}'),
        *('maintenance', f'maintenance/{run.id}', 'provisioning'),
    ):
        assert visitor.open(path).status == 403
        expect(page.locator('h1')).to_have_text('This page is for operators')
        assert 'compute' not in html.unescape(page.content())

    page.get_by_role('button', name='Log out').click()
    expect(page.get_by_role('alert')).to_have_text('You have logged out.')
    assert visitor.context.cookies() == []


def test_hosts_are_found_among_many(make_world, visitor_of):
    world = make_world(hosts=1100, servers_per_host=0, heartbeat_interval=60)
    world.doctor.start('api', 'monitor', 'inspector')
    world.operator.create_domain('rack9', 'rack', ['compute7', 'compute999'])
    page = log_in(visitor_of(world), world, 'hosts')
    tiles = page.locator('.tile')
    expect(page.locator('#legend')).to_contain_text('1,100 ok')
    expect(tiles).to_have_count(0)

    world.report('compute999')
    expect(tiles).to_have_text(['compute999 awaiting fence'])
    expect(page.locator('#domains h2').first).to_contain_text('rack9')

    search = page.get_by_role('searchbox')
    search.press_sequentially(' Compute1100')
    expect(tiles).to_have_text(['compute1100'])
    expect(search).to_be_focused()
    tiles.click()
    expect(page.locator('#facts')).to_contain_text('it has no BMC')


def test_maintenance_shows_who_has_yet_to_reply(world, visitor):
    run = Run(world, 'compute1', 'compute2', reply_timeout=600)
    page = log_in(visitor, world, f'maintenance/{run.id}')
    awaited = page.locator('.session tbody tr td:first-child')
    expect(awaited).to_have_count(2)

    run.agree('tenant-a')
    expect(awaited).to_have_text(['tenant-b'])

    run.agree('tenant-b')
    paste(world, visitor.command('doctor maintenance done'))
    expect(page.locator('.session')).to_contain_text('1 of 2 hosts done')

    world.report('compute3')
    paste(world, visitor.command('doctor maintenance resume'))
    expect(page.locator('h1')).to_contain_text('running')


def test_ports_and_nodes_show_what_they_wait_for(world, visitor):
    port, entity = str(uuid.uuid4()), "-l2 '; touch ran; $(touch ran)"
    for each in 'dhcp', entity:
        world.operator.add_provisioning_component(port, 'port', each)
    world.operator.provisioning_failed(port, 'port', entity)
    node = Node(world)
    node.start('configure_tenant_networks', node.new_vif())
    page = log_in(visitor, world, 'provisioning')
    blocks = page.locator('#blocks tbody tr')
    expect(blocks).to_have_count(2)
    expect(page.locator('#nodes tbody')).to_contain_text(node.name)
    expect(page.locator('#nodes tbody')).to_contain_text('configure_tenant')

    paste(world, visitor.command('doctor block remove'))

    expect(blocks).to_have_count(1)
    expect(blocks).to_contain_text('dhcp')
    assert not (world.doctor.folder / 'ran').exists()


def test_the_commands_for_what_holds_doctor_back(idle, visitor):
    world = idle
    world.doctor.configure(
        notifier={'retry_for': 0}, actions={'max_hosts_down': 1}
    )
    world.doctor.start()
    world.subscribe('tenant-a')
    world.receiver.answer = lambda webhook: 500
    world.operator.silence('a test', host='compute3', duration=600)
    world.operator.pause_actions()
    for host in 'compute1', 'compute2':
        world.report(host)
        world.wait_for_deliveries(host)
    world.receiver.answer = lambda webhook: 200
    wait_until(lambda: world.operator.actions()['braked_at'])
    fault = world.fault('compute1')['id']
    page = log_in(visitor, world)
    answer(visitor, 'protected').to_have_text('No')

    paste(world, visitor.command('doctor silence end'))
    visitor.open(f'faults/{fault}')
    for start in 'actions resume', 'actions release', 'delivery replay':
        paste(world, visitor.command(f'doctor {start}'))
    expect(page.locator('#deliveries h2')).to_contain_text('2 delivered')
    paste(world, visitor.command('doctor fault clear'))

    actions = world.operator.actions()
    assert not (actions['paused_at'] or actions['braked_at'])
    assert world.operator.silences() == []
    expect(page.locator('h1')).not_to_contain_text('awaiting fence')


def test_a_domains_fault_is_confirmed_as_one(world, visitor):
    hosts = ['compute1', 'compute2']
    world.operator.create_domain('rack1', 'rack', hosts)
    for host in hosts:
        world.cloud.set_power(host, on=False)
    world.say('domain.down', domain='rack1')
    page = log_in(visitor, world)
    expect(visitor.verdict('broken')).to_contain_text('2 hosts down')
    expect(visitor.verdict('affected')).to_contain_text('8 servers down')

    page.locator('#faults').get_by_role('link', name='rack1').click()
    expect(page.locator('#needs')).to_contain_text(
        'every host of domain rack1'
    )
    paste(world, visitor.command('doctor fault confirm'))

    expect(page.locator('#hosts .badge')).to_have_text(['fenced', 'fenced'])


def test_a_failed_evacuation_needs_a_person(make_world, visitor_of):
    world = start_evacuating(make_world(hosts=2, servers_per_host=1))
    (id,) = world.ids('compute1')
    world.cloud.fail_move(id)
    crash(world, 'compute1')
    wait_for_stages(world, 'compute1', {id: 'failed'})
    visitor = visitor_of(world)

    log_in(visitor, world)

    expect(visitor.verdict('affected')).to_contain_text('1 evacuation failed')
    assert id in paste(world, visitor.command('doctor fault show'))


def test_the_commands_that_bring_a_host_back(idle, visitor):
    world = start_fencing(idle, inspector={'take_back': 'manual'})
    crash(world, 'compute1')
    fault = world.wait_until_marked('compute1')['id']
    page = log_in(visitor, world, f'faults/{fault}')

    paste(world, visitor.command('doctor host power-on'))
    for token in world.token, world.second:
        world.report('compute1', 'up', token)
    paste(world, visitor.command('doctor host take-back'))

    expect(page.locator('h1')).to_contain_text('cleared')
