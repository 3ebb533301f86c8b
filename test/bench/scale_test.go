package bench

import (
	"cmp"
	"flag"
	"fmt"
	"regexp"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/internal/must"
	"github.com/keelson-project/keelson/test/cluster"
	"github.com/keelson-project/keelson/test/sets"
	"github.com/keelson-project/keelson/test/simnode"
)

var only = flag.String("only", "", "a regular expression for the dimensions that BenchmarkScale grows")

const inputSize = 200_000

// A size's zero fields mean one set on three nodes, with two small inputs and nothing else.
type size struct {
	title                          string
	inputs, sets, nodes, unrelated int
	revisions                      int32
}

// Nodes come last, because none is ever removed.
var dimensions = []struct {
	name         string
	usual, large size
}{
	{"inputs", size{title: "15 inputs, 3 MB", inputs: 15}, size{title: "150 inputs, 30 MB", inputs: 150}},
	{"revisions", size{title: "50 past revisions", revisions: 50}, size{title: "500 past revisions", revisions: 500}},
	{"sets", size{title: "3 sets", sets: 3}, size{title: "30 sets", sets: 30}},
	{"unrelated", size{title: "Nothing unrelated"}, size{title: "2,000 unrelated pods and as many Secrets", unrelated: 2000}},
	{"nodes", size{title: "30 nodes", nodes: 30}, size{title: "300 nodes", nodes: 300}},
}

// A cost is what the operator needs for one rollout.
type cost struct {
	took, cpu time.Duration
	peak      megabytes
	requests  requests
}

type simulation struct {
	rig      *sets.Rig
	kubelets *simnode.Kubelets
	nodes    int
	notes    []string
}

// BenchmarkScale grows one dimension at a time, with the stand-alone operator and simulated kubelets.
func BenchmarkScale(b *testing.B) {
	once(b)
	wanted, err := regexp.Compile(*only)
	must.Succeed(b, err)
	s := simulation{rig: sets.Start(b, cluster.Options{})}
	s.rig.Timeout, s.kubelets = 3*time.Minute, simnode.Start(b.Context(), s.rig.Client)
	defer func() { must.Succeed(b, s.kubelets.Err()) }()

	t := table{{"", "Rollout time", "Operator's CPU", "Requests", "Peak memory"}}
	for _, d := range dimensions {
		if !wanted.MatchString(d.name) {
			continue
		}
		costs := s.measure(b, d.name, d.usual, d.large)
		usual, large := costs[0], costs[1]
		t = append(t, usual.row(d.usual.title), large.row(d.large.title), large.ratioTo(usual))
		if *detailed {
			publish("Requests per rollout.", requestsBeside(d.usual.title, usual.requests, d.large.title, large.requests))
		}
	}
	publish("SIMULATED kubelets, a real API server and the stand-alone operator, with no soak. "+machine(b, s.rig.Cluster)+".", t)
	for _, note := range s.notes {
		fmt.Printf("%s\n\n", note)
	}
}

// measure starts a new operator, which serves one size and then the next. A peak includes the sizes before it.
func (s *simulation) measure(b *testing.B, name string, sizes ...size) (costs []cost) {
	var f *fleet
	for i, size := range sizes {
		nodes := cmp.Or(size.nodes, 3)
		must.Succeed(b, s.kubelets.Add(nodes-s.nodes, map[string]string{api.LabelControlPlane: ""}))
		s.nodes = nodes
		previous := f
		if f = newFleet(b, s.rig, fmt.Sprintf("%s-%d", name, i), cmp.Or(size.sets, 1)); previous == nil {
			f.start()
		} else {
			previous.remove()
			f.operator, f.started = previous.operator, previous.started
		}
		s.prepare(f, size)
		costs = append(costs, f.rolloutCost())
		progress("%v", costs[i].row(size.title))
	}
	f.stop()
	f.remove()
	return costs
}

func (s *simulation) prepare(f *fleet, size size) {
	f.addInputs(size.inputs)
	if size.revisions > 0 {
		f.sets[0].Spec.RevisionHistoryLimit = &size.revisions
	}
	progress("%s: installed in %s, by process %d", size.title, seconds(timed(f.install)), f.operator.PID())
	if size.unrelated > 0 {
		var took time.Duration
		cpu := f.cpu(func() { took = timed(func() { f.litter(size.unrelated) }) })
		s.notes = append(s.notes, fmt.Sprintf("The unrelated objects are in the set's own namespace. In the %s that it took to create them, the operator used %s of CPU.",
			seconds(took), seconds(cpu)))
	}
	if size.revisions > 0 {
		f.stop()
		f.seed(size.revisions)
		f.start()
		f.await()
	}
	f.warmUp()
}

func (f *fleet) rolloutCost() (c cost) {
	const quiet = time.Second
	f.awaitQuiet(quiet)
	c.cpu = f.cpu(func() {
		c.requests = f.during(func() {
			c.took = timed(f.roll)
			f.awaitQuiet(quiet)
		})
	})
	c.peak = usageOf(f.b, f.operator.PID()).peak
	return c
}

// addInputs mounts more volumes in the first set, a third of them Secrets.
func (f *fleet) addInputs(count int) {
	pod := &f.sets[0].Spec.Template.Spec
	for i := range count {
		meta, volume := metav1.ObjectMeta{Name: fmt.Sprintf("input-%d", i)}, corev1.VolumeSource{}
		data := map[string]string{"key": filler(inputSize)}
		var err error
		if i%3 == 0 {
			volume.Secret = &corev1.SecretVolumeSource{SecretName: meta.Name}
			_, err = f.Client.CoreV1().Secrets(f.namespace).Create(f.b.Context(), &corev1.Secret{ObjectMeta: meta, StringData: data}, metav1.CreateOptions{})
		} else {
			volume.ConfigMap = &corev1.ConfigMapVolumeSource{LocalObjectReference: corev1.LocalObjectReference{Name: meta.Name}}
			_, err = f.Client.CoreV1().ConfigMaps(f.namespace).Create(f.b.Context(), &corev1.ConfigMap{ObjectMeta: meta, Data: data}, metav1.CreateOptions{})
		}
		must.Succeed(f.b, err)
		pod.Volumes = append(pod.Volumes, corev1.Volume{Name: meta.Name, VolumeSource: volume})
		pod.Containers[0].VolumeMounts = append(pod.Containers[0].VolumeMounts, corev1.VolumeMount{Name: meta.Name, MountPath: "/inputs/" + meta.Name})
	}
}

func (f *fleet) litter(count int) {
	ctx, core := f.b.Context(), f.Client.CoreV1()
	inParallel(f.b, count, func(i int) error {
		meta := metav1.ObjectMeta{Name: fmt.Sprintf("unrelated-%d", i), Labels: map[string]string{api.LabelApp: "unrelated"}}
		spec := corev1.PodSpec{NodeName: "sim-001", Containers: []corev1.Container{{Name: "app", Image: sets.OperandImage}}}
		if _, err := core.Pods(f.namespace).Create(ctx, &corev1.Pod{ObjectMeta: meta, Spec: spec}, metav1.CreateOptions{}); err != nil {
			return err
		}
		_, err := core.Secrets(f.namespace).Create(ctx, &corev1.Secret{ObjectMeta: meta, StringData: map[string]string{"key": filler(10_000)}}, metav1.CreateOptions{})
		return err
	})
}

func (c cost) row(title string) []string {
	return []string{title, seconds(c.took), seconds(c.cpu), fmt.Sprint(c.requests.total()), c.peak.String()}
}

func (c cost) ratioTo(usual cost) []string {
	ratio := func(large, usual float64) string { return fmt.Sprintf("*%.1f*", large/usual) }
	return []string{
		"*Ratio*", ratio(c.took.Seconds(), usual.took.Seconds()), ratio(c.cpu.Seconds(), usual.cpu.Seconds()),
		ratio(c.requests.total(), usual.requests.total()), ratio(float64(c.peak), float64(usual.peak)),
	}
}

func requestsBeside(leftTitle string, left requests, rightTitle string, right requests) table {
	t := table{{"", leftTitle, rightTitle}}
	for _, kind := range kinds(left, right) {
		t.add(kind.String(), fmt.Sprint(left[kind]), fmt.Sprint(right[kind]))
	}
	return t
}
