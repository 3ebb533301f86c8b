// Package convert translates between OpenShift's condition types and Kubernetes'.
package convert

import (
	configv1 "github.com/openshift/api/config/v1"
	operatorv1 "github.com/openshift/api/operator/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// FromOperator converts the conditions of an operator's resource.
func FromOperator(conditions []operatorv1.OperatorCondition) []metav1.Condition {
	return each(conditions, func(c operatorv1.OperatorCondition) metav1.Condition {
		return metav1.Condition{Type: c.Type, Status: metav1.ConditionStatus(c.Status), Reason: c.Reason, Message: c.Message, LastTransitionTime: c.LastTransitionTime}
	})
}

// ToOperator is the inverse of FromOperator.
func ToOperator(conditions []metav1.Condition) []operatorv1.OperatorCondition {
	return each(conditions, func(c metav1.Condition) operatorv1.OperatorCondition {
		return operatorv1.OperatorCondition{Type: c.Type, Status: operatorv1.ConditionStatus(c.Status), Reason: c.Reason, Message: c.Message, LastTransitionTime: c.LastTransitionTime}
	})
}

// FromClusterOperator converts the conditions of a ClusterOperator.
func FromClusterOperator(conditions []configv1.ClusterOperatorStatusCondition) []metav1.Condition {
	return each(conditions, func(c configv1.ClusterOperatorStatusCondition) metav1.Condition {
		return metav1.Condition{Type: string(c.Type), Status: metav1.ConditionStatus(c.Status), Reason: c.Reason, Message: c.Message, LastTransitionTime: c.LastTransitionTime}
	})
}

// ToClusterOperator is the inverse of FromClusterOperator.
func ToClusterOperator(conditions []metav1.Condition) []configv1.ClusterOperatorStatusCondition {
	return each(conditions, func(c metav1.Condition) configv1.ClusterOperatorStatusCondition {
		return configv1.ClusterOperatorStatusCondition{
			Type: configv1.ClusterStatusConditionType(c.Type), Status: configv1.ConditionStatus(c.Status),
			Reason: c.Reason, Message: c.Message, LastTransitionTime: c.LastTransitionTime,
		}
	})
}

func each[From, To any](items []From, convert func(From) To) []To {
	var converted []To
	for _, item := range items {
		converted = append(converted, convert(item))
	}
	return converted
}
