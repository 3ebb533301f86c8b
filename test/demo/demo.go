//go:build unix

package main

import (
	"context"
	"fmt"
	"strings"
	"time"

	operatorv1 "github.com/openshift/api/operator/v1"
	operatorclient "github.com/openshift/client-go/operator/clientset/versioned/typed/operator/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/test/cluster"
)

const (
	namespace = "kube-scheduler"
	staticPod = "kube-scheduler"
	// profile is the scheduler name that only the second revision answers to.
	profile    = "second-profile"
	shellImage = "localhost/shell:1"
)

type demo struct {
	*cluster.Cluster
	began time.Time
}

func (d *demo) say(format string, args ...any) {
	fmt.Printf("%5.1fs  %s\n", time.Since(d.began).Seconds(), fmt.Sprintf(format, args...))
}

func start(ctx context.Context) (*demo, error) {
	if err := cluster.Supported(); err != nil {
		return nil, err
	}
	d := &demo{began: time.Now()}
	d.say("Building the operator in examples/scheduler")
	operator, err := cluster.Build(ctx, "scheduler-operator", "./examples/scheduler")
	if err != nil {
		return nil, err
	}
	d.say("Starting a cluster of three nodes, with no scheduler")
	d.Cluster, err = cluster.Start(ctx, cluster.Options{Nodes: 3, CRDs: []cluster.CRD{cluster.KubeScheduler}, Logf: d.say, Images: []cluster.Image{
		{Ref: "localhost/scheduler-operator:1", Programs: []string{operator}},
		{Ref: "localhost/kube-scheduler:1", Programs: []string{"kube-scheduler"}},
		{Ref: shellImage, Shell: true},
	}})
	return d, err
}

func (d *demo) play(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Minute)
	defer cancel()
	d.say("Deploying the operator as a pod; it installs kube-scheduler")
	if err := d.deploy(ctx); err != nil {
		return err
	}
	if err := d.follow(ctx, 1); err != nil {
		return err
	}
	d.say("Creating a pod for the scheduler profile %q, which revision 1 lacks", profile)
	pod, err := d.Client.CoreV1().Pods(metav1.NamespaceDefault).Create(ctx, &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: "proof"},
		Spec:       corev1.PodSpec{SchedulerName: profile, Containers: []corev1.Container{{Name: "sleep", Image: shellImage}}},
	}, metav1.CreateOptions{})
	if err != nil {
		return err
	}
	d.say("Adding that profile to the ConfigMap \"config\"")
	if err := d.addProfile(ctx); err != nil {
		return err
	}
	if err := d.follow(ctx, 2); err != nil {
		return err
	}
	if err := until(ctx, "the pod to be scheduled", func(ctx context.Context) (bool, error) {
		pod, err = d.Client.CoreV1().Pods(pod.Namespace).Get(ctx, pod.Name, metav1.GetOptions{})
		return pod.Status.Phase == corev1.PodRunning, err
	}); err != nil {
		return err
	}
	d.say("The new profile has scheduled the pod: it runs on %s", pod.Spec.NodeName)
	return nil
}

func (d *demo) deploy(ctx context.Context) error {
	kubeconfig, err := d.KubeconfigFile("system:kube-scheduler")
	if err != nil {
		return err
	}
	if _, err := d.Run(ctx, "kubectl", "apply", "--filename=examples/scheduler/manifests"); err != nil {
		return err
	}
	_, err = d.Run(ctx, "kubectl", "create", "secret", "generic", "kubeconfig", "--namespace="+namespace, "--from-file=kubeconfig="+kubeconfig)
	return err
}

func (d *demo) addProfile(ctx context.Context) error {
	client := d.Client.CoreV1().ConfigMaps(namespace)
	config, err := client.Get(ctx, "config", metav1.GetOptions{})
	if err != nil {
		return err
	}
	config.Data["config.yaml"] += "  - schedulerName: " + profile + "\n"
	_, err = client.Update(ctx, config, metav1.UpdateOptions{})
	return err
}

// follow prints a line whenever a node moves on, until all are at a revision.
func (d *demo) follow(ctx context.Context, revision int32) error {
	schedulers, shown := operatorclient.NewForConfigOrDie(d.Config).KubeSchedulers(), ""
	return until(ctx, fmt.Sprintf("revision %d", revision), func(ctx context.Context) (bool, error) {
		scheduler, err := schedulers.Get(ctx, "cluster", metav1.GetOptions{})
		if err != nil {
			return false, err
		}
		for _, condition := range scheduler.Status.Conditions {
			if strings.HasSuffix(condition.Type, operatorv1.OperatorStatusTypeDegraded) && condition.Status == operatorv1.ConditionTrue {
				return false, fmt.Errorf("%s: %s", condition.Type, condition.Message)
			}
		}
		line, done := "", 0
		for _, node := range scheduler.Status.NodeStatuses {
			mirror, _ := d.Client.CoreV1().Pods(namespace).Get(ctx, api.MirrorPod(staticPod, node.NodeName), metav1.GetOptions{})
			line += fmt.Sprintf("  %s: %-22s", node.NodeName, progress(node, mirror))
			if node.CurrentRevision == revision {
				done++
			}
		}
		if line != shown {
			d.say("%s", strings.TrimRight(line, " "))
			shown = line
		}
		return done == len(d.Nodes), nil
	})
}

func progress(node operatorv1.NodeStatus, mirror *corev1.Pod) string {
	switch {
	case node.TargetRevision == 0 && node.CurrentRevision == 0:
		return "waiting"
	case node.TargetRevision == 0:
		return fmt.Sprintf("at revision %d", node.CurrentRevision)
	case mirror.Labels[api.LabelRevision] == api.FormatRevision(node.TargetRevision):
		return fmt.Sprintf("confirming revision %d", node.TargetRevision)
	}
	return fmt.Sprintf("swapping to revision %d", node.TargetRevision)
}

func until(ctx context.Context, what string, done wait.ConditionWithContextFunc) error {
	if err := wait.PollUntilContextCancel(ctx, 200*time.Millisecond, true, done); err != nil {
		return fmt.Errorf("waiting for %s: %w", what, err)
	}
	return nil
}
