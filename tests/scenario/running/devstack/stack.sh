#!/usr/bin/env bash
# Takes the plugin through DevStack's phases, and changes nothing outside $DEST.
# What it asks of the machine and the cloud is only written to $DEST/calls.
# Usage: stack.sh "stack install" unstack ...
# shellcheck disable=SC2034 # the plugin reads these variables
set -o errexit
here=$(dirname "$0")

STACK_USER=$(id -un)
ENABLED_SERVICES=key,rabbit,mysql,n-api,n-cpu,n-cond,q-svc
HOST_IP=127.0.0.1 SERVICE_HOST=127.0.0.1 SERVICE_LISTEN_ADDRESS=127.0.0.1
SERVICE_PROTOCOL=http SERVICE_TIMEOUT=60 REGION_NAME=RegionOne
SERVICE_PROJECT_NAME=service SERVICE_DOMAIN_NAME=Default
SSL_BUNDLE_FILE=$DEST/ca-bundle.pem
ENABLE_DEBUG_LOG_LEVEL=True LOG_COLOR=True
DATABASE_TYPE=mysql Q_AGENT=ovn
NOVA_NUM_CELLS=1 NOVA_NOTIFICATION_FORMAT=unversioned
NOVA_CONF=$DEST/nova.conf NEUTRON_CONF=$DEST/neutron.conf
DOCTOR_CONF_DIR=$DEST/etc
SYSTEMD_DIR=$DEST/units SYSTEMCTL="note systemctl"

# shellcheck disable=SC1091
if [[ -n ${DOCTOR_TEST_DEVSTACK:-} ]]; then
    TOP_DIR=$DOCTOR_TEST_DEVSTACK RABBIT_HOST=127.0.0.1
    source "$TOP_DIR/functions"
    source "$TOP_DIR/lib/rpc_backend"
    source "$TOP_DIR/lib/keystone"
else
    source "$here/stand-ins.sh"
    set -o nounset # shows a misspelt variable
fi

function note { (IFS=$'\t' && echo "$*" >>"$DEST/calls"); }
function sudo { "$@"; }
function echo_summary { :; }
function get_python_exec_prefix { echo "$PROGRAMS"; }
function get_transport_url { echo "$BROKER_URL"; }
function get_notification_url { echo "$BROKER_URL"; }
function database_connection_url { echo "$DATABASE_URL"; }
function conductor_conf { echo "$DEST/nova_cell$1.conf"; }

for name in openstack setup_package recreate_database start_tls_proxy \
    async_wait wait_for_service neutron_ml2_extension_driver_add; do
    eval "function $name { note $name \"\$@\"; }"
done
# These are DevStack's own too, if it is there.
for name in create_service_user get_or_create_service get_or_create_endpoint \
    run_process stop_process; do
    body=$(declare -f "$name" | tail -n +2)
    eval "function $name { note $name \"\$@\"; ${body:-:}; }"
done

eval "$(get_meta_section "$DEST/local.conf" local localrc)"
load_plugin_settings
for phase in "$@"; do
    note phase "$phase"
    # shellcheck disable=SC2086 # a mode and a phase
    run_plugins $phase
    if [[ $phase == "stack post-config" ]] && is_service_enabled doctor-api; then
        merge_config_group "$DEST/local.conf" post-config
    fi
done
