"""Debian packages and the virtual environment."""

import hashlib
import os
import shutil
import subprocess
from pathlib import Path

from . import processes
from .settings import BIN, CHECKOUT, HOME, SOURCE, VENV, LabError, say

PACKAGES = [
    'mariadb-server-core',
    'mariadb-client-core',
    'rabbitmq-server',
    'memcached',
    'ipmitool',  # Ironic's IPMI drivers do not load without it
    'python3.11-venv',
]
PYTHON = '/usr/bin/python3.11'
UV = 'uv==0.13.15'


def install():
    install_packages()
    install_venv()
    install_checkout()
    # Nova loads compute drivers only from its own nova.virt package.
    shutil.copyfile(
        SOURCE / 'plugins/lab_virt.py',
        VENV / 'lib/python3.11/site-packages/nova/virt/lab_virt.py',
    )


def install_packages():
    missing = [p for p in PACKAGES if not is_installed(p)]
    if not missing:
        return
    if os.geteuid() != 0:
        raise LabError(f'as root, run: apt-get install {" ".join(missing)}')
    say(f'installing {" ".join(missing)}')
    # Stop the packages from starting system-wide daemons on the usual ports.
    policy = Path('/usr/sbin/policy-rc.d')
    temporary = not policy.exists()
    if temporary:
        policy.write_text('#!/bin/sh\nexit 101\n')
        policy.chmod(0o755)
    try:
        apt = ['apt-get', '-qq', '-o', 'DPkg::Lock::Timeout=300']
        run(*apt, 'update')
        run(*apt, 'install', '-y', '--no-install-recommends', *missing)
    finally:
        if temporary:
            policy.unlink()


def install_venv():
    lock, stamp = SOURCE / 'requirements.txt', VENV / 'lock.sha256'
    digest = hashlib.sha256(lock.read_bytes()).hexdigest()
    if stamp.exists() and stamp.read_text() == digest:
        return
    say(f'installing OpenStack into {VENV}')
    run(PYTHON, '-m', 'venv', '--clear', VENV)
    run(BIN / 'pip', 'install', '-q', '--no-cache-dir', UV)
    install_exactly('--compile-bytecode', '-r', lock)
    stamp.write_text(digest)


def install_checkout():
    """Let Neutron and Ironic load Doctor's plugins from this checkout."""
    stamp = VENV / 'checkout.sha256'
    project = bytes(CHECKOUT) + (CHECKOUT / 'pyproject.toml').read_bytes()
    digest = hashlib.sha256(project).hexdigest()
    if stamp.exists() and stamp.read_text() == digest:
        return
    say(f'installing Doctor from {CHECKOUT}')
    for name in ('neutron', 'ironic'):  # they may have another checkout's code
        processes.ALL[name].stop()
    install_exactly('--reinstall', '-e', CHECKOUT)
    stamp.write_text(digest)


def install_exactly(*arguments):
    """Without dependencies, so that the lock alone decides the versions."""
    uv = [BIN / 'uv', 'pip', 'install', '-q', '--python', BIN / 'python']
    isolated = ['--no-cache', '--no-config', '--no-deps']
    run(*uv, *isolated, *arguments, TMPDIR=str(VENV))


def is_installed(package):
    query = ['dpkg-query', '-W', '-f=${db:Status-Status}', package]
    return (
        subprocess.run(query, capture_output=True, text=True).stdout
        == 'installed'
    )


def run(*argv, **variables):
    env = dict(os.environ, DEBIAN_FRONTEND='noninteractive', **variables)
    done = subprocess.run(
        argv,
        cwd=HOME,
        env=env,
        text=True,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )
    if done.returncode:
        raise LabError(
            f'{" ".join(map(str, argv))} failed:\n{done.stdout[-3000:]}'
        )
