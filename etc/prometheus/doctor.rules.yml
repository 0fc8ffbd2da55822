# Alerts about Doctor itself. Scrape all its services in a job named "doctor".
# Route these to people, and not back to Doctor's monitor.
groups:
  - name: doctor
    rules:
      - alert: DoctorReplicaDown
        expr: up{job="doctor"} == 0
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} does not answer."
      - alert: DoctorStalled
        expr: doctor_stalled == 1
        labels: {severity: critical}
        annotations:
          summary: "A loop of {{ $labels.instance }} has stalled. Its log says where."
      - alert: DoctorDatabaseDown
        expr: doctor_database_up == 0
        for: 30s
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot reach the database."
      - alert: DoctorMessagesNotTaken
        expr: max by (consumer) (doctor_oldest_unclaimed_message_seconds) > 10
        for: 30s
        labels: {severity: critical}
        annotations:
          summary: "No {{ $labels.consumer }} takes its messages."
      - alert: DoctorSlow
        # Not "deliver", which is up to the tenants' receivers.
        expr: >
          sum by (stage) (increase(doctor_stage_seconds_count{stage!="deliver"}[10m]))
          - sum by (stage) (increase(doctor_stage_seconds_bucket{le=~"1|1.0"}[10m])) > 0.5
        labels: {severity: warning}
        annotations:
          summary: "The stage {{ $labels.stage }} has taken over a second."
      - alert: DoctorDeliveryBacklog
        expr: max(doctor_deliveries{state="pending"}) > 1000
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Webhooks pile up. See: doctor delivery list"
      - alert: DoctorMapStale
        expr: doctor_map_age_seconds > 3 * doctor_map_snapshot_interval_seconds
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} gets no snapshot of the {{ $labels.map }}."
      - alert: DoctorMapDrifts
        expr: increase(doctor_map_drift_total[1h]) > 10
        labels: {severity: warning}
        annotations:
          summary: "Notifications about {{ $labels.map }} go missing. See: doctor check"
      - alert: DoctorHostsUnprotected
        # Hosts with no BMC may be so on purpose.
        expr: max(doctor_unprotected_hosts{why="bmc_problem"}) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Some hosts could not be powered off. See: doctor host list"
      - alert: DoctorActionsHeld
        expr: max by (by) (doctor_actions_held) == 1
        labels: {severity: critical}
        annotations:
          summary: "The {{ $labels.by }} holds all actions. See: doctor actions show"
      - alert: DoctorHostAwaitsFence
        expr: max(doctor_open_faults{scope="host", state="awaiting_fence"}) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "A host is down and not fenced. See: doctor fault list"
      - alert: DoctorFaultHindered
        expr: max(doctor_hindered_faults) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "A fault's next step keeps failing. See: doctor fault list"
      - alert: DoctorEvacuationNeedsHelp
        expr: max by (stage) (doctor_evacuations{stage=~"failed|overdue"}) > 0
        labels: {severity: critical}
        annotations:
          summary: "An evacuation is {{ $labels.stage }}. See: doctor fault show"
