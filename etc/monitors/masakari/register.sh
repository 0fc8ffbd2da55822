#!/bin/sh
# masakari-monitors have no URL option: they send to the catalog's
# instance-ha. Remove Masakari's own entry for this region first.
set -eu

openstack service create --name doctor-ha instance-ha
openstack endpoint create --region RegionOne doctor-ha public \
    http://controller:12345/instance-ha/v1

# Their user needs the role service or admin.
openstack role add --user masakari --project service service
