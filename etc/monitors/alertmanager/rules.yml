# Prometheus rules. They expect a label `host` on the targets of two jobs:
# `node` (node_exporter, with --collector.systemd) and `ping`
# (blackbox_exporter's ICMP probe).
groups:
  - name: doctor
    interval: 5s
    rules:
      # A dead exporter alone does not prove a dead host.
      - alert: HostDown
        expr: up{job="node"} == 0 and on (host) probe_success{job="ping"} == 0
        labels: {notify: doctor}
        annotations:
          summary: neither its exporter nor ping answers

      - alert: ProcessDown
        expr: >-
          node_systemd_unit_state{state="active",
            name=~"(nova-compute|neutron-openvswitch-agent|ovs-vswitchd).service"} == 0
        for: 30s
        labels: {notify: doctor}

      # Name the uplinks, and the physical network that they carry.
      - alert: LinkDown
        expr: node_network_up{device=~"bond0"} == 0
        labels: {notify: doctor, physnet: physnet1}

      - alert: HostMemoryErrors
        expr: increase(node_edac_uncorrectable_errors_total[1h]) > 0
        labels: {notify: doctor, component: 'mc{{ $labels.controller }}'}

      - alert: HostTooHot
        expr: node_hwmon_temp_celsius >= (node_hwmon_temp_crit_celsius > 0)
        for: 1m
        labels: {notify: doctor, component: '{{ $labels.chip }}/{{ $labels.sensor }}'}

      # Any other alert can state its type.
      - alert: RootFilesystemReadOnly
        expr: node_filesystem_readonly{mountpoint="/"} == 1
        labels:
          notify: doctor
          doctor_type: compute.host.degraded.disk
          component: '{{ $labels.device }}'
