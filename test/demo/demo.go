//go:build unix

package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/keelson-project/keelson/test/cluster"
	"github.com/keelson-project/keelson/test/sets"
)

const (
	watch = "kubectl staticpod status web -n kube-system --watch --timeout 2m"
	visit = "for node in $NODE_IPS; do busybox wget -qO- http://$node:8000; done"
)

// A step is a shell command, under a title if it begins a chapter.
type step struct {
	title, command string
	// fails says that the command should.
	fails bool
}

var script = []step{
	{title: "Install the operator", command: "kubectl apply -k deploy | tail -n 1"},
	{command: "kubectl wait deployment/keelson -n keelson-system --for=condition=Available --timeout 2m"},

	{title: "Run a web server as a static pod on each node", command: "kubectl apply -f examples/sets/web.yaml"},
	{command: "kubectl wait staticpodset/web --for=condition=RolledOut --timeout 2m"},
	{command: "kubectl get staticpodsets"},
	{command: visit},

	{
		title:   "Change its page. The nodes restart one at a time",
		command: `kubectl patch configmap web-page -n kube-system -p '{"data": {"index.html": "Good morning from $(keelson.nodeName)\n"}}'`,
	},
	{command: watch},
	{command: visit},

	{
		title: "Ship a mistake. The first node goes back by itself, and the others never see it",
		command: `kubectl patch staticpodset web --type=json \
    -p '[{"op": "replace", "path": "/spec/template/spec/containers/0/command/5", "value": "/typo"}]'`,
	},
	{command: watch, fails: true},
	{command: "kubectl staticpod diff web -n kube-system"},
	{command: visit},

	{title: "Undo, all the way to the first revision", command: "kubectl staticpod undo web -n kube-system --to-revision 1"},
	{command: watch},
	{command: visit},
	{command: "kubectl staticpod history web -n kube-system"},
}

type demo struct {
	*cluster.Cluster
	programs sets.Programs
	began    time.Time
}

func (d *demo) say(format string, args ...any) {
	fmt.Printf("\n# %s (%.0f s)\n", fmt.Sprintf(format, args...), time.Since(d.began).Seconds())
}

func start(ctx context.Context) (d *demo, err error) {
	if err := cluster.Supported(); err != nil {
		return nil, err
	}
	d = &demo{began: time.Now()}
	d.say("Building keelson and its kubectl plugin")
	if d.programs, err = sets.Build(); err != nil {
		return nil, err
	}
	d.say("Starting a cluster of three nodes")
	d.Cluster, err = cluster.Start(ctx, cluster.Options{Nodes: 3, Logf: d.say, Images: []cluster.Image{
		{Ref: sets.Image, Programs: []string{d.programs.Keelson}},
		{Ref: "localhost/busybox:1", Shell: true},
	}})
	return d, err
}

func (d *demo) play(ctx context.Context) error {
	if _, err := d.StartProcess(cluster.Program{Name: "kube-scheduler", Command: []string{
		"kube-scheduler", "--kubeconfig=" + cluster.AdminKubeconfig, "--leader-elect=false", "--secure-port=0",
	}}); err != nil {
		return err
	}
	if err := d.AddCommand(d.programs.Plugin); err != nil {
		return err
	}
	for _, step := range script {
		if step.title != "" {
			d.say("%s", step.title)
		}
		if err := d.perform(ctx, step); err != nil {
			return fmt.Errorf("%s: %w", step.command, err)
		}
	}
	return nil
}

func (d *demo) perform(ctx context.Context, step step) error {
	var addresses []string
	for _, node := range d.Nodes {
		addresses = append(addresses, node.IP)
	}
	command := strings.ReplaceAll(step.command, "$NODE_IPS", strings.Join(addresses, " "))
	fmt.Println("$", command)
	cmd := sets.Shell{Bin: filepath.Dir(d.programs.Plugin)}.Command(ctx, "bash", "-e", "-o", "pipefail", "-c", command)
	cmd.Env = append(cmd.Env, "TERM="+os.Getenv("TERM"), "NO_COLOR="+os.Getenv("NO_COLOR"))
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	err := cmd.Run()
	if _, failed := errors.AsType[*exec.ExitError](err); failed && step.fails {
		return ctx.Err()
	} else if err == nil && step.fails {
		return errors.New("it should have failed")
	}
	return err
}
