package harness

import (
	"fmt"
	"slices"
	"time"

	auditv1 "k8s.io/apiserver/pkg/apis/audit/v1"

	"github.com/keelson-project/keelson/internal/must"
	"github.com/keelson-project/keelson/test/cluster"
	"github.com/keelson-project/keelson/test/operator/settings"
)

// Version is what the operator reports for itself and for the operand.
const Version = "1.0.0"

// An Operator is a Build running in the hub.
type Operator struct {
	*cluster.Process
	Build Build
	// User is its name in the audit log. It is an administrator.
	User string

	operand *Operand
	env     []string
	killed  bool
}

// Run starts an operator with the operand's present Settings. Env holds
// NAME=value pairs that override the defaults, such as IMAGE. If it ends
// without Kill, the next wait fails.
func (o *Operand) Run(build Build, env ...string) *Operator {
	o.t.Helper()
	if !slices.Contains(o.Env.options.Builds, build) {
		o.t.Fatalf("%s is not among Options.Builds", build)
	}
	if build == LibraryGo {
		o.Timeout = max(o.Timeout, time.Duration(len(o.Env.Nodes))*2*time.Minute)
	}
	program, err := buildOperator[build]()
	must.Succeed(o.t, err)
	operator := &Operator{Build: build, User: fmt.Sprintf("%s-%s", o.Namespace, build), operand: o, env: env}
	kubeconfig, err := o.Env.KubeconfigFile(operator.User, cluster.AdminGroup)
	must.Succeed(o.t, err)
	operator.Process, err = o.Env.StartProcess(cluster.Program{
		Name:    operator.User,
		Command: []string{program, "operator", "-v=2"},
		Env: append([]string{
			"KUBECONFIG=" + kubeconfig, settings.Variable + "=" + o.Settings.Encode(),
			"OPERATOR_IMAGE=" + o.OperatorImage, "IMAGE=" + o.pod.Spec.Containers[0].Image,
			"OPERATOR_IMAGE_VERSION=" + Version, "OPERAND_IMAGE_VERSION=" + Version,
		}, env...),
	})
	must.Succeed(o.t, err)
	o.operators = append(o.operators, operator)
	return operator
}

// Kill ends the operator without warning.
func (p *Operator) Kill() {
	p.killed = true
	p.Process.Kill()
}

// Restart kills the operator and returns its successor.
func (p *Operator) Restart() *Operator {
	p.operand.t.Helper()
	p.Kill()
	return p.operand.Run(p.Build, p.env...)
}

// Requests returns the API requests that this build has made for the operand since a time.
func (p *Operator) Requests(since time.Time) []auditv1.Event {
	p.operand.t.Helper()
	events, err := p.operand.Env.Audit(since)
	must.Succeed(p.operand.t, err)
	return slices.DeleteFunc(events, func(event auditv1.Event) bool { return event.User.Username != p.User })
}

func (p *Operator) crashed() bool {
	select {
	case <-p.Done():
		return !p.killed
	default:
		return false
	}
}
