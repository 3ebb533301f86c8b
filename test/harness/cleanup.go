package harness

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	operatorv1 "github.com/openshift/api/operator/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilerrors "k8s.io/apimachinery/pkg/util/errors"
	"sigs.k8s.io/yaml"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/test/cluster"
)

func (o *Operand) cleanUp() {
	if err := o.checkInvariants(); err != nil {
		o.t.Errorf("the status broke its rules: %v", err)
	}
	if o.t.Failed() {
		o.t.Log(o.Dump())
	}
	for _, operator := range o.operators {
		operator.Kill()
	}
	if o.Env.shared {
		o.Env.SaveLogsIfFailed(o.t)
	} else if !o.Env.reusable(o.t) {
		o.Env.spoiled = true
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	err := o.deleteObjects(ctx)
	for _, node := range o.Env.Nodes {
		if o.Env.shared {
			err = errors.Join(err, o.Env.repair(ctx, node))
		}
		err = errors.Join(err, poll(ctx, time.Minute, func() error { return o.wipe(ctx, node) }))
	}
	if err != nil {
		o.t.Errorf("removing the operand: %v", err)
	}
}

func (o *Operand) deleteObjects(ctx context.Context) error {
	e, now := o.Env, *metav1.NewDeleteOptions(0)
	return utilerrors.FilterOut(utilerrors.NewAggregate([]error{
		e.Client.CoreV1().Namespaces().Delete(ctx, o.Namespace, now),
		e.Client.CoreV1().Pods(o.Namespace).DeleteCollection(ctx, now, metav1.ListOptions{}),
		e.Client.RbacV1().ClusterRoleBindings().Delete(ctx, api.ClusterAdminBinding(o.Namespace), now),
		o.resource.Delete(ctx, singleton, now),
		e.Configs.ClusterOperators().Delete(ctx, o.Name, now),
	}), apierrors.IsNotFound)
}

// wipe kills the namespace's containers on a node and removes its files. It
// succeeds only if no container ran that could have written them again.
func (o *Operand) wipe(ctx context.Context, node *cluster.Node) error {
	ctr := func(args ...string) ([]string, error) {
		out, err := node.Run(ctx, "ctr", append([]string{"--namespace=k8s.io"}, args...)...)
		return strings.Fields(out), err
	}
	ours, listErr := ctr("containers", "list", "--quiet", `labels."io.kubernetes.pod.namespace"==`+o.Namespace)
	running, err := ctr("tasks", "list", "--quiet")
	manifests, _ := filepath.Glob(node.Path(api.ManifestDir, "*"))
	for _, path := range append(manifests, node.Path(api.ResourceDir), node.Path(localDir)) {
		err = errors.Join(err, os.RemoveAll(path))
	}
	for _, id := range ours {
		if slices.Contains(running, id) {
			_, _ = ctr("tasks", "kill", "--signal=KILL", id) // it may have ended since
			err = fmt.Errorf("container %s still runs on %s", id, node.Name)
		}
	}
	return errors.Join(listErr, err)
}

// Dump describes the operand for someone who is looking into a failure: the
// status, the pods, and the end of each container's and operator's log.
func (o *Operand) Dump() string {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	var dump strings.Builder
	section := func(title, text string, err error) {
		if err != nil {
			text += err.Error()
		}
		fmt.Fprintf(&dump, "\n==== %s\n%s\n", title, strings.TrimSpace(text))
	}
	status := o.Status()
	status.Conditions = slices.DeleteFunc(slices.Clone(status.Conditions), quiet)
	text, err := yaml.Marshal(status.StaticPodOperatorStatus)
	section("status, without conditions that are False and say nothing", string(text), err)
	pods, err := o.Env.Run(ctx, "kubectl", "get", "pods", "--namespace="+o.Namespace, "--label-columns="+api.LabelRevision)
	section("pods", pods, err)
	for _, node := range o.Env.Nodes {
		logs, _ := filepath.Glob(node.Path(api.PodLogDir, o.Namespace+"_*", "*", "*.log"))
		for _, log := range logs {
			if tail := cluster.Tail(log, 15); tail != "" {
				section(node.Name+" "+strings.TrimPrefix(log, node.Path(api.PodLogDir)), tail, nil)
			}
		}
	}
	if len(o.operators) > 0 {
		last := o.operators[len(o.operators)-1]
		section(string(last.Build), cluster.Tail(last.LogFile, 40), nil)
	}
	return dump.String()
}

func quiet(condition operatorv1.OperatorCondition) bool {
	return condition.Status == operatorv1.ConditionFalse && condition.Message == ""
}
