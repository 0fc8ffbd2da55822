# shellcheck shell=bash
# The least that does what DevStack's functions do for the plugin.

DISABLED_SERVICES=

function define_plugin { :; }
function enable_plugin { PLUGIN=$DEST/$1/devstack; }
# shellcheck disable=SC1091
function load_plugin_settings { source "$PLUGIN/settings"; }
# shellcheck disable=SC1091
function run_plugins { source "$PLUGIN/plugin.sh" "$@"; }
function die { echo "$2" >&2 && exit 1; }
function ipv6_unquote { echo "${1//[][]/}"; }

function enable_service { ENABLED_SERVICES+=$(printf ',%s' "$@"); }
function disable_service { DISABLED_SERVICES+=$(printf ',%s' "$@"); }
function is_service_enabled {
    local name
    for name in "$@"; do
        if [[ $name == nova && ,$ENABLED_SERVICES == *,n-* ]] ||
            [[ ,$ENABLED_SERVICES, == *,$name,* &&
                $DISABLED_SERVICES, != *,$name,* ]]; then
            return 0
        fi
    done
    return 1
}

# To oslo.config, a section may come again and the last value counts.
function iniset { printf '[%s]\n%s = %s\n' "$2" "$3" "$4" >>"$1"; }
function iniset_rpc_backend {
    iniset "$2" DEFAULT transport_url "$(get_transport_url)"
}
function setup_logging {
    iniset "$1" DEFAULT logging_default_format_string \
        '%(color)s%(levelname)s %(name)s %(instance)s%(message)s'
}
function configure_keystoneauth {
    local pair
    for pair in auth_type=password interface=public "username=$2" \
        "auth_url=$KEYSTONE_SERVICE_URI" "password=$SERVICE_PASSWORD" \
        "project_name=$SERVICE_PROJECT_NAME" \
        {user,project}"_domain_name=$SERVICE_DOMAIN_NAME"; do
        iniset "$1" "$3" "${pair%%=*}" "${pair#*=}"
    done
}
function configure_keystone_authtoken_middleware {
    configure_keystoneauth "$1" "$2" keystone_authtoken
    iniset "$1" keystone_authtoken www_authenticate_uri "$KEYSTONE_SERVICE_URI"
    iniset "$1" keystone_authtoken cafile "$SSL_BUNDLE_FILE"
    iniset "$1" keystone_authtoken memcached_servers "$MEMCACHE_SERVERS"
}

function get_meta_section {
    awk -v head="[[$2|$3]]" '/^\[\[/ { on = $0 == head; next } on' "$1"
}
function merge_config_group {
    get_meta_section "$1" "$2" "\$DOCTOR_CONF" >>"$DOCTOR_CONF"
}
