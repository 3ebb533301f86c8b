// Package deploy holds the manifests that install the stand-alone operator, for `kubectl apply -k`.
package deploy

import _ "embed"

// CRD defines the StaticPodSet, in YAML.
//
//go:embed keelson.dev_staticpodsets.yaml
var CRD string
