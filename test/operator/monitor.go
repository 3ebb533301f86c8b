package main

import (
	"context"
	"fmt"
	"net/http"

	operatorclientv1 "github.com/openshift/client-go/operator/clientset/versioned/typed/operator/v1"
	"github.com/openshift/library-go/pkg/operator/staticpod/startupmonitor"
	"github.com/spf13/cobra"
	"k8s.io/client-go/rest"

	"github.com/keelson-project/keelson/test/operand"
)

// monitorCommand judges the test operand with a ReadinessChecker.
func monitorCommand() *cobra.Command {
	var check checker
	command := startupmonitor.NewCommand(&check, func(config *rest.Config) (operatorclientv1.KubeAPIServerInterface, error) {
		client, err := operatorclientv1.NewForConfig(config)
		if err != nil {
			return nil, err
		}
		return client.KubeAPIServers(), nil
	})
	command.Flags().IntVar(&check.port, "operand-port", 0, "the test operand's HTTP port")
	return command
}

type checker struct{ port int }

func (c *checker) IsReady(ctx context.Context, revision int) (ready bool, reason, message string, err error) {
	status, unanswered := operand.Get[operand.Status](ctx, http.DefaultClient, "127.0.0.1", c.port)
	if unanswered == nil {
		return status.Ready && int(status.Revision) == revision,
			"NotReady", fmt.Sprintf("revision %d runs, ready: %t", status.Revision, status.Ready), nil
	}
	return false, "NoAnswer", unanswered.Error(), nil
}
