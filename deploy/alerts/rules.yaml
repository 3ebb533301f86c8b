# Prometheus rules for any operator built on Keelson. The label "operator" holds the static pod's name.
groups:
  - name: keelson
    rules:
      - alert: KeelsonRolloutStalled
        expr: |
          max by (operator) (keelson_status_condition{type="NodeInstallerProgressing", status="True"}) == 1
          unless max by (operator) (changes(keelson_node_revision{kind="active"}[5m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "No node has taken a new revision of {{ $labels.operator }} for 15 minutes, and some are behind."
          description: "`kubectl staticpod status {{ $labels.operator }}` says what it waits for. A pause counts too."
      - alert: KeelsonRolloutReverted
        expr: max by (operator) (keelson_status_condition{type="NodeInstallerDegraded", status="True", reason="OperandFailedFallback"}) == 1
        labels: {severity: warning}
        annotations:
          summary: "A revision of {{ $labels.operator }} failed on a node, which went back to its last good one."
          description: "`kubectl staticpod status {{ $labels.operator }}` has the cause. Correct the inputs, or undo."
      - alert: KeelsonRolloutFailed
        expr: max by (operator) (keelson_status_condition{type="NodeInstallerDegraded", status="True", reason="OperandFailed"}) == 1
        labels: {severity: critical}
        annotations:
          summary: "A revision of {{ $labels.operator }} failed on a node, and is still in place."
          description: "`kubectl staticpod status {{ $labels.operator }}` has the cause. Correct the inputs, or undo."
      - alert: KeelsonRevisionRefused
        expr: max by (operator) (keelson_status_condition{type="RevisionControllerDegraded", status="True"}) == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The inputs of {{ $labels.operator }} cannot be made into a revision."
          description: "`kubectl staticpod status {{ $labels.operator }}` names the input."
