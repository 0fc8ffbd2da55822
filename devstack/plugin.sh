# shellcheck shell=bash
# DevStack sources this for each phase, with errexit on.

# shellcheck source=devstack/lib/doctor
source "$DOCTOR_DIR/devstack/lib/doctor"

case "$1 ${2:-}" in
"stack pre-install")
    # By post-config, the ML2 file has been written.
    doctor_choose_ml2_extension
    ;;
"stack post-config")
    doctor_configure_nova
    doctor_configure_neutron
    ;;
esac

if is_service_enabled "${DOCTOR_SERVICES[@]}"; then
    case "$1 ${2:-}" in
    "stack install")
        echo_summary "Installing Doctor"
        doctor_install
        ;;
    "stack post-config")
        echo_summary "Configuring Doctor"
        doctor_create_accounts
        doctor_configure
        ;;
    "stack extra")
        echo_summary "Starting Doctor"
        doctor_init
        doctor_start
        ;;
    "unstack ")
        doctor_stop
        ;;
    "clean ")
        doctor_clean
        ;;
    esac
fi
