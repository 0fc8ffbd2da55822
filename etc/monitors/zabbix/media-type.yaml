# Import under Alerts > Media types, and set the global macros {$DOCTOR.URL}
# (http://controller:12345) and {$DOCTOR.TOKEN} (as secret text).
zabbix_export:
  version: '6.0'
  media_types:
    - name: Doctor
      type: WEBHOOK
      attempts: '10'
      attempt_interval: 5s
      timeout: 10s
      description: Reports problems that have the tag doctor_type.
      parameters:
        - {name: url, value: '{$DOCTOR.URL}'}
        - {name: token, value: '{$DOCTOR.TOKEN}'}
        - {name: host, value: '{HOST.HOST}'}
        - {name: event_id, value: '{EVENT.ID}'}
        - {name: event_name, value: '{EVENT.NAME}'}
        - {name: event_value, value: '{EVENT.VALUE}'}
        - {name: tags, value: '{EVENT.TAGSJSON}'}
        - {name: trigger_id, value: '{TRIGGER.ID}'}
      script: |
        var params = JSON.parse(value);
        // Without the tag doctor_type, a problem is only stored.
        var event = {
            type: 'zabbix.problem',
            details: {
                hostname: params.host,
                status: {'1': 'down', '0': 'up'}[params.event_value] || 'unknown',
                monitor: 'zabbix',
                monitor_event_id: params.event_id,
                check_id: params.trigger_id,
                cause: params.event_name
            }
        };
        JSON.parse(params.tags).forEach(function (tag) {
            var key = /^doctor_(component|nic|mac|physnet|ports|domain|server_id)$/.exec(tag.tag);
            if (key) {
                event.details[key[1]] = tag.value;
            } else if (tag.tag === 'doctor_type') {
                event.type = tag.value;
            }
        });

        var request = new HttpRequest();
        request.addHeader('Content-Type: application/json');
        request.addHeader('Authorization: Bearer ' + params.token);
        var answer = request.post(params.url + '/v1/events', JSON.stringify(event));
        if (request.getStatus() !== 200) {
            throw 'Doctor answered ' + request.getStatus() + ': ' + answer;
        }
        return 'OK';
      # Zabbix sends nothing for an operation that has no template.
      message_templates:
        - {event_source: TRIGGERS, operation_mode: PROBLEM, subject: problem, message: '{EVENT.NAME}'}
        - {event_source: TRIGGERS, operation_mode: RECOVERY, subject: recovery, message: '{EVENT.NAME}'}
