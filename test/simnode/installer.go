package simnode

import (
	"crypto/rand"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/internal/content"
)

// An installer acts for one installer pod. Updates is closed when that has gone.
type installer struct {
	*Kubelets
	pod     *corev1.Pod
	updates <-chan *corev1.Pod
}

func (in installer) flag(name string) string {
	for _, argument := range in.pod.Spec.Containers[0].Args {
		if value, ok := strings.CutPrefix(argument, "--"+name+"="); ok {
			return value
		}
	}
	return ""
}

// fetch reads only the manifest, since there is no disk for the rest.
func (in installer) fetch() (*corev1.Pod, error) {
	revision, _ := api.ParseRevision(in.flag(api.FlagRevision))
	input := in.flag(api.FlagPod)
	copied, err := in.client.CoreV1().ConfigMaps(in.pod.Namespace).Get(in.ctx, api.Scope(in.flag(api.FlagScope)).Copy(input, revision), metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	tokens := content.Tokens{Revision: revision, Node: in.pod.Spec.NodeName}
	manifests, err := content.Manifests(content.FromConfigMap(input, copied), tokens, in.flag(api.FlagDigest))
	if err != nil {
		return nil, err
	}
	return manifests[0].Pod, nil
}

// look returns what the node shows, as a Report without phase or challenge.
func (in installer) look(manifest *corev1.Pod) api.Report {
	running := in.mirror(manifest, in.pod.Spec.NodeName)
	if running == nil {
		return api.Report{Health: api.HealthDown}
	}
	return api.Report{Health: api.HealthServing, OnDisk: content.Revision(running), InPlace: content.Revision(running) == content.Revision(manifest)}
}

func (in installer) post(manifest *corev1.Pod, phase api.Phase, challenge string) error {
	report := in.look(manifest)
	report.Phase, report.Challenge = phase, challenge
	return in.patch(in.pod, map[string]string{api.AnnotationReport: report.Encode()}, corev1.PodStatus{})
}

func (in installer) finish(manifest *corev1.Pod, phase api.Phase, challenge string, code int32) error {
	if err := in.post(manifest, phase, challenge); err != nil {
		return err
	}
	return in.exit(in.pod, code)
}

func (in installer) run() error {
	if err := in.start(in.pod); err != nil {
		return err
	}
	manifest, err := in.fetch()
	if err != nil {
		return err
	}
	for {
		challenge, madeAt := rand.Text(), time.Now()
		if err := in.post(manifest, api.PhaseStaged, challenge); err != nil {
			return err
		}
		switch permit, permitted := in.awaitPermit(challenge); {
		case !permitted:
			return in.finish(manifest, api.PhaseUnattended, "", 1)
		case time.Since(madeAt) < api.PermitLifetime:
			return in.install(manifest, permit)
		}
	}
}

func (in installer) awaitPermit(challenge string) (api.Permit, bool) {
	for unattended := time.After(api.AttendanceTimeout); ; {
		var pod *corev1.Pod
		select {
		case pod = <-in.updates:
		case <-unattended:
		case <-in.ctx.Done():
		}
		if pod == nil {
			return api.Permit{}, false
		}
		if permit := api.DecodePermit(pod.Annotations[api.AnnotationPermit]); permit.Challenge == challenge {
			return permit, true
		}
	}
}

func (in installer) install(manifest *corev1.Pod, permit api.Permit) error {
	if !in.look(manifest).InPlace {
		if err := in.swap(manifest, in.pod.Spec.NodeName); err != nil {
			return err
		}
	}
	in.sleep(permit.Soak)
	return in.finish(manifest, api.PhaseConfirmed, permit.Challenge, 0)
}
