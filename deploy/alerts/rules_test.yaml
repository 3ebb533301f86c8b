# promtool test rules deploy/alerts/rules_test.yaml
rule_files: [rules.yaml]
tests:
  - interval: 1m
    input_series:
      - {series: 'keelson_status_condition{operator="stuck", type="NodeInstallerProgressing", status="True"}', values: 1x30}
      - {series: 'keelson_node_revision{operator="stuck", node="n1", kind="active"}', values: 1x30}
      - {series: 'keelson_status_condition{operator="slow", type="NodeInstallerProgressing", status="True"}', values: 1x30}
      - {series: 'keelson_node_revision{operator="slow", node="n1", kind="active"}', values: 1x10 2x19}
      - {series: 'keelson_status_condition{operator="idle", type="NodeInstallerProgressing", status="False"}', values: 1x30}
      - {series: 'keelson_status_condition{operator="back", type="NodeInstallerDegraded", status="True", reason="OperandFailedFallback"}', values: _x2 1x2 stale}
      - {series: 'keelson_status_condition{operator="down", type="NodeInstallerDegraded", status="True", reason="OperandFailed"}', values: _x2 1x2 stale}
      - {series: 'keelson_status_condition{operator="wrong", type="RevisionControllerDegraded", status="True"}', values: 1x30}
    promql_expr_test:
      - expr: count by (alertname, operator) (ALERTS{alertstate="firing"})
        eval_time: 1m
      - expr: count by (alertname, operator) (ALERTS{alertstate="firing"})
        eval_time: 3m
        exp_samples:
          - {labels: '{alertname="KeelsonRolloutReverted", operator="back"}', value: 1}
          - {labels: '{alertname="KeelsonRolloutFailed", operator="down"}', value: 1}
      - expr: count by (alertname, operator) (ALERTS{alertstate="firing"})
        eval_time: 25m
        exp_samples:
          - {labels: '{alertname="KeelsonRolloutStalled", operator="stuck"}', value: 1}
          - {labels: '{alertname="KeelsonRevisionRefused", operator="wrong"}', value: 1}
