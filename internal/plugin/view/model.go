package view

import (
	"cmp"
	"errors"
	"maps"
	"net/http"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/api/v1alpha1"
	"github.com/keelson-project/keelson/internal/content"
	"github.com/keelson-project/keelson/internal/podset"
	"github.com/keelson-project/keelson/internal/terminal"
	"github.com/keelson-project/keelson/status/nodereport"
)

// A Rollout is how one static pod stands.
type Rollout struct {
	Name      string           `json:"name"`
	Namespace string           `json:"namespace"`
	Set       string           `json:"staticPodSet,omitempty"`
	State     nodereport.State `json:"state"`
	Message   string           `json:"message"`
	Latest    int32            `json:"latestRevision"`
	Total     int              `json:"totalNodes"`
	Updated   int              `json:"updatedNodes"`
	// Ready is nil if the user may not see pods.
	Ready  *int   `json:"readyNodes,omitempty"`
	Paused bool   `json:"paused,omitempty"`
	Canary int    `json:"canary,omitempty"`
	Notice string `json:"notice,omitempty"`
	// Revisions are the latest and those that nodes are on, newest first.
	Revisions []Revision `json:"revisions,omitempty"`
	Nodes     []Node     `json:"nodes,omitempty"`
}

// A Node is one node's part in a Rollout. A revision of 0 is none.
type Node struct {
	Name   string `json:"name"`
	Active int32  `json:"active,omitempty"`
	// Target is set while the node is being changed.
	Target        int32 `json:"target,omitempty"`
	LastKnownGood int32 `json:"lastKnownGood,omitempty"`
	// Pod is the mirror pod's state in a word, or empty if the user may not see it.
	Pod      string      `json:"pod,omitempty"`
	Restarts int32       `json:"restarts,omitempty"`
	Held     bool        `json:"held,omitempty"`
	Request  api.Request `json:"request,omitempty"`
	Wait     string      `json:"wait,omitempty"`
	Problem  string      `json:"problem,omitempty"`
}

// Values of Node.Pod, beside the kubelet's own reasons.
const (
	podReady       = "Ready"
	podNotReady    = "NotReady"
	podMissing     = "Missing"
	podTerminating = "Terminating"
)

// place is the revision that a node is listed under.
func (n Node) place() int32 { return cmp.Or(n.Active, n.Target, n.LastKnownGood) }

// Rollout builds the model.
func (s Snapshot) Rollout() Rollout {
	state, message := s.State()
	progress := s.summary().Progress
	r := Rollout{
		Name: terminal.Line(s.Target.Name), Namespace: s.Target.Namespace, Set: terminal.Line(s.Target.Set),
		State: state, Message: terminal.Clean(message), Latest: s.Latest(), Total: progress.Total,
		Paused: s.Intent.Paused, Canary: s.Intent.Canary, Nodes: s.nodes(),
	}
	if r.Latest == progress.Latest {
		r.Updated = progress.Updated
	}
	switch {
	case s.IntentError != nil:
		r.Notice = terminal.Clean(s.IntentError.Error())
	case s.Set != nil && s.Set.DeletionTimestamp != nil:
		r.Notice = "the StaticPodSet is being deleted"
	}
	ready, shown := 0, map[int32]bool{r.Latest: true}
	for _, node := range r.Nodes {
		shown[node.place()] = true
		if node.Pod == podReady {
			ready++
		}
	}
	if s.Mirrors != nil {
		r.Ready = &ready
	}
	delete(shown, 0)
	for _, number := range slices.Backward(slices.Sorted(maps.Keys(shown))) {
		stored, _ := s.Revision(number) // a node may run one that was pruned
		stored.Number = number
		r.Revisions = append(r.Revisions, s.describe(stored, r.Nodes))
	}
	return r
}

// Unreported is the model of a set that has no report.
func Unreported(set *v1alpha1.StaticPodSet) Rollout {
	names := podset.NamesOf(set)
	r := Rollout{
		Name: terminal.Line(names.Pod), Namespace: terminal.Line(names.Namespace), Set: set.Name,
		State: nodereport.Progressing, Message: "no operator has reported on it yet",
	}
	if refusal := SetRefusal(set); refusal != "" {
		r.State, r.Message = nodereport.Failed, terminal.Clean(refusal)
	}
	return r
}

func (s Snapshot) nodes() []Node {
	var nodes []Node
	latest, pending := s.Latest(), s.Pending() != ""
	behind := latest > s.summary().Progress.Latest
	for _, reported := range s.Report.Nodes {
		failed := reported.Failure.Revision
		// What went wrong, or was awaited, in the previous rollout is history.
		if pending || failed < latest {
			reported.Failure = nodereport.Failure{}
		}
		if pending || behind {
			reported.Wait = ""
		}
		node := Node{
			Name: terminal.Line(reported.Name), Active: reported.Active, LastKnownGood: reported.LastKnownGood,
			Held: slices.Contains(s.Intent.Held, reported.Name), Request: s.Intent.Requests[reported.Name],
			Wait: terminal.Clean(reported.Wait), Problem: terminal.Clean(reported.Problem()),
		}
		if reported.Assigned != reported.LastKnownGood {
			node.Target = reported.Assigned
		}
		// Mirror pods are seconds ahead of the report.
		if mirror := s.Mirrors[reported.Name]; mirror != nil {
			node.Active, node.Pod = content.Revision(mirror), podState(mirror)
			for _, container := range mirror.Status.ContainerStatuses {
				node.Restarts += container.RestartCount
			}
		} else if s.Mirrors != nil {
			node.Active, node.Pod = 0, podMissing
		}
		if node.Active > max(node.Target, node.LastKnownGood, failed) {
			node.Target = node.Active
		}
		nodes = append(nodes, node)
	}
	return nodes
}

func podState(pod *corev1.Pod) string {
	switch {
	case content.Ready(pod):
		return podReady
	case pod.DeletionTimestamp != nil:
		return podTerminating
	}
	reason := pod.Status.Reason
	for _, container := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if waiting := container.State.Waiting; waiting != nil {
			reason = cmp.Or(reason, waiting.Reason)
		} else if exit := container.State.Terminated; exit != nil && exit.ExitCode != 0 {
			reason = cmp.Or(reason, exit.Reason)
		}
	}
	return cmp.Or(terminal.Line(reason), podNotReady)
}

func requestName(request api.Request) string { return strings.ToLower(string(request)) }

// Outage is the Notice of a Rollout that can no longer be read. It is the same all through one outage.
func Outage(err error) string {
	cause := "the API server does not answer"
	if answer, ok := errors.AsType[*apierrors.StatusError](err); ok && answer.Status().Code < http.StatusInternalServerError {
		cause = terminal.Line(answer.Error())
	}
	return "this may be out of date, and is being retried: " + cause
}
