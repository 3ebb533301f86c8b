package harness

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/dynamic"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/internal/must"
	"github.com/keelson-project/keelson/test/cluster"
	"github.com/keelson-project/keelson/test/operand"
	"github.com/keelson-project/keelson/test/operator/settings"
)

// Data is the content of a ConfigMap or Secret.
type Data map[string]string

// A Spec describes an operand. The zero value is a healthy test operand with
// 10 ConfigMaps and 5 Secrets: NAME-pod, config, configmap-3 to configmap-10,
// and secret-1 to secret-5.
type Spec struct {
	// Name is the static pod's, by default "operand", with a number in a Case.
	Name string
	// Config is the test operand's first.
	Config operand.Config
	// Pod edits the test operand's manifest, or overwrites it with any other.
	// The name, namespace, and the labels "app" and "revision" are set afterwards.
	Pod func(*corev1.Pod)
	// ConfigMaps and Secrets are further revisioned inputs.
	ConfigMaps, Secrets map[string]Data
	// CertConfigMaps and CertSecrets are unrevisioned, and go to NAME-certs on each node.
	CertConfigMaps, CertSecrets map[string]Data
	// CertSyncer adds that build's cert-syncer to the pod.
	CertSyncer Build
	// Monitor adds Keelson's startup monitor, judging by the pod's own probes, with this timeout.
	Monitor time.Duration
}

// An Operand is a Spec deployed in a namespace of its own, with the KubeScheduler "cluster".
type Operand struct {
	Env             *Env
	Namespace, Name string
	// Port is the test operand's HTTP port. HTTPS, for guards, is on the next.
	Port int
	// Settings apply to each operator started from now on. Pruning and versioning are on at first.
	Settings settings.Settings
	// OperatorImage is where those operators take their pods from.
	OperatorImage string
	// Timeout bounds each wait.
	Timeout time.Duration

	t         testing.TB
	pod       *corev1.Pod
	operators []*Operator
	resource  dynamic.ResourceInterface
	history   history
}

// Deploy creates an operand's inputs, and starts no operator. When the test
// ends the operand is removed from the API and the nodes; a failed test gets a Dump first.
func (e *Env) Deploy(t testing.TB, spec Spec) *Operand {
	t.Helper()
	number := int(e.deployed.Add(1))
	if spec.Name == "" {
		spec.Name = "operand"
		if e.shared {
			spec.Name += strconv.Itoa(number) // it names the ClusterOperator too
		}
	}
	o := &Operand{
		Env: e, Namespace: fmt.Sprintf("test-%d", number), Name: spec.Name, Port: 20000 + 2*number,
		OperatorImage: OperatorImage, Timeout: 2 * time.Minute, t: t, resource: e.schedulersIn(e.Group),
	}
	o.Settings = settings.Settings{Namespace: o.Namespace, Name: o.Name, Pruning: true, Versioning: true, StartupMonitor: spec.Monitor > 0}
	o.Settings.Group = e.Group
	if e.shared {
		o.Settings.Nodes = Names(e.Nodes)
	}
	o.recordHistory()
	t.Cleanup(o.cleanUp)

	_, err := e.Client.CoreV1().Namespaces().Create(t.Context(),
		&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: o.Namespace}}, metav1.CreateOptions{})
	must.Succeed(t, err)
	o.createResource()
	o.createInputs(spec)
	o.SetConfig(spec.Config)
	o.createPod(spec)
	return o
}

func (o *Operand) createInputs(spec Spec) {
	o.t.Helper()
	configMaps, secrets := map[string]Data{}, map[string]Data{}
	for i := 3; i <= 10; i++ {
		configMaps[fmt.Sprintf("configmap-%d", i)] = Data{"key": fmt.Sprintf("value %d", i)}
	}
	for i := 1; i <= 5; i++ {
		secrets[fmt.Sprintf("secret-%d", i)] = Data{"key": fmt.Sprintf("secret value %d", i)}
	}
	if spec.CertSyncer != "" {
		kubeconfig, err := o.Env.Kubeconfig("cert-syncer", cluster.AdminGroup)
		must.Succeed(o.t, err)
		secrets[syncerSecret] = Data{"kubeconfig": string(kubeconfig)}
	}
	maps.Copy(configMaps, spec.ConfigMaps)
	maps.Copy(secrets, spec.Secrets)

	o.Settings.Revisioned = api.Inputs{
		ConfigMaps: append([]api.Resource{{Name: o.PodConfigMap()}, {Name: operand.ConfigMap}}, create(configMaps, o.SetConfigMap)...),
		Secrets:    create(secrets, o.SetSecret),
	}
	if len(spec.CertConfigMaps)+len(spec.CertSecrets) > 0 {
		o.Settings.CertDir = o.Name + "-certs"
		o.Settings.Certs = api.Inputs{ConfigMaps: create(spec.CertConfigMaps, o.SetConfigMap), Secrets: create(spec.CertSecrets, o.SetSecret)}
	}
}

func create(objects map[string]Data, set func(string, Data)) []api.Resource {
	var resources []api.Resource
	for _, name := range slices.Sorted(maps.Keys(objects)) {
		set(name, objects[name])
		resources = append(resources, api.Resource{Name: name})
	}
	return resources
}

// PodConfigMap names the ConfigMap that holds the pod.
func (o *Operand) PodConfigMap() string { return o.Name + "-pod" }

// ManifestPath is where the host sees the operand's manifest on a node.
func (o *Operand) ManifestPath(node *cluster.Node) string {
	return node.Path(api.ManifestDir, o.PodConfigMap()+".yaml")
}

// RevisionPath is where the host sees a revision's directory on a node.
func (o *Operand) RevisionPath(node *cluster.Node, revision int32) string {
	return node.Path(api.ResourceDir, api.Numbered(o.PodConfigMap(), revision))
}

// Ask returns what the test operand on a node says of itself now.
func (o *Operand) Ask(node *cluster.Node) (operand.Status, error) {
	return operand.Get[operand.Status](o.t.Context(), o.Env.HTTP, node.IP, o.Port)
}

// Files returns the files that the test operand on a node sees now.
func (o *Operand) Files(node *cluster.Node) operand.Files {
	o.t.Helper()
	files, err := operand.Get[operand.Files](o.t.Context(), o.Env.HTTP, node.IP, o.Port)
	must.Succeed(o.t, err)
	return files
}

// Pods lists the namespace's pods, mirror pods included.
func (o *Operand) Pods() []corev1.Pod {
	o.t.Helper()
	pods, err := o.Env.Client.CoreV1().Pods(o.Namespace).List(o.t.Context(), metav1.ListOptions{})
	must.Succeed(o.t, err)
	return pods.Items
}
