package store

import (
	"encoding/json"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/keelson-project/keelson/api"
)

// A Record holds what was known at a swap, for whoever judges the new pod. It is
// durable before the swap, and is removed when the revision is proven.
type Record struct {
	// Attempt is also on the manifest, and ties the two together.
	Attempt  string `json:"attempt"`
	Revision int32  `json:"revision"`
	// Previous is the revision whose pod may still be stopping.
	Previous int32 `json:"previous,omitempty"`
	// Served says that the node served at the swap, so going back is known to help.
	Served             bool          `json:"served,omitempty"`
	RevertAcrossImages bool          `json:"revertAcrossImages,omitempty"`
	Soak               time.Duration `json:"soak,omitempty"`

	CertDir string `json:"certDir,omitempty"`
	// BinaryCerts are the paths, in CertDir, of ConfigMaps' binaryData.
	BinaryCerts []string `json:"binaryCerts,omitempty"`

	// Swap and Fallback describe what the new pod, and then its fallback, replaced.
	Swap     Handover `json:"swap"`
	Fallback Handover `json:"fallback,omitzero"`
	// Failure is the verdict, once it is against the revision.
	Failure *Problem `json:"failure,omitempty"`
}

// A Handover describes the pods that had to end before a manifest's own could start.
type Handover struct {
	// OldPods are the UIDs that the node had seen until then.
	OldPods []string `json:"oldPods,omitempty"`
	// Grace is how long the last of them may take to stop.
	Grace time.Duration `json:"grace,omitempty"`
	// NoNudge leaves the kubelet to start the next pod in its own time.
	NoNudge bool `json:"noNudge,omitempty"`
}

func (s Store) recordPath() string { return s.inResources("." + s.Pod + ".pending.json") }

// record reads a damaged file as none, which allows no revert.
func (s Store) record() Record {
	var record Record
	data, err := read(s.recordPath())
	if err != nil || json.Unmarshal(data, &record) != nil {
		return Record{}
	}
	return record
}

// Pending returns the Record of the swap or revert that put a manifest in
// place, unless its revision has been proven since.
func (s Store) Pending(manifest *corev1.Pod) (Record, bool) {
	record := s.record()
	if manifest == nil || record.Attempt == "" || record.Attempt != manifest.Annotations[api.AnnotationAttempt] {
		return Record{}, false
	}
	return record, true
}

func (l Locked) save(record Record) error { return writeJSON(l.recordPath(), record) }
