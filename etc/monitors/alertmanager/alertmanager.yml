# Merge the inner route and the receiver into your alertmanager.yml.
route:
  receiver: default
  routes:
    - receiver: doctor
      matchers: ['notify = doctor']
      continue: true
      # One alert to a group, so that none waits for another.
      group_by: ['...']
      group_wait: 0s
      group_interval: 1s
      # Well under Doctor's [inspector] expire_after.
      repeat_interval: 1m

receivers:
  - name: default
  - name: doctor
    webhook_configs:
      - url: http://controller:12345/v1/alertmanager
        send_resolved: true
        max_alerts: 0
        http_config:
          authorization:
            # From `doctor-manage monitor add alertmanager`.
            credentials_file: /etc/prometheus/doctor.token
