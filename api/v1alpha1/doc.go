// Package v1alpha1 declares the StaticPodSet, through which people roll out a
// static pod with no operator of their own.
//
// +groupName=keelson.dev
// +kubebuilder:object:generate=true
package v1alpha1

import "k8s.io/apimachinery/pkg/runtime/schema"

// Kind is the kind of a StaticPodSet.
const Kind = "StaticPodSet"

var (
	// GroupVersion is a StaticPodSet's apiVersion.
	GroupVersion = schema.GroupVersion{Group: "keelson.dev", Version: "v1alpha1"}
	// Resource is where the API serves StaticPodSets.
	Resource = GroupVersion.WithResource("staticpodsets")
)
