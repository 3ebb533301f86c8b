package setoperator

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/component-base/metrics/legacyregistry"
	_ "k8s.io/component-base/metrics/prometheus/clientgo/leaderelection" // leader_election_master_status

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/internal/version"
)

const envPodNamespace = "POD_NAMESPACE"

type options struct {
	kubeconfig, image, namespace, listen string
	leaderElect                          bool
}

// NewCommand returns the command "operator". It ends with its context.
func NewCommand() *cobra.Command {
	var o options
	cmd := &cobra.Command{
		Use:          "operator",
		Short:        "Roll out every StaticPodSet in the cluster",
		Args:         cobra.NoArgs,
		SilenceUsage: true,
		RunE:         func(cmd *cobra.Command, _ []string) error { return o.run(cmd.Context()) },
	}
	flags := cmd.Flags()
	flags.StringVar(&o.kubeconfig, "kubeconfig", "", "a kubeconfig to use in place of the pod's service account")
	flags.StringVar(&o.image, "image", "", "the image that has this program, for the pods on the nodes (default: that of its own pod)")
	flags.StringVar(&o.namespace, "namespace", os.Getenv(envPodNamespace), "the namespace of its own pod and of the leader's Lease")
	flags.StringVar(&o.listen, "listen", ":8080", "the address for /healthz, /readyz and /metrics, or empty for none")
	flags.BoolVar(&o.leaderElect, "leader-elect", true, "work only while holding the Lease")
	return cmd
}

func (o options) run(ctx context.Context) error {
	if o.namespace == "" && o.leaderElect {
		return errors.New("outside a pod, give --namespace or --leader-elect=false")
	}
	config, err := o.restConfig()
	if err != nil {
		return err
	}
	clients, err := connect(config)
	if err != nil {
		return err
	}
	image, err := o.ownImage(ctx, clients.kube)
	if err != nil {
		return err
	}
	if o.listen != "" {
		stop, err := serve(o.listen)
		if err != nil {
			return err
		}
		defer stop()
	}
	work := func(ctx context.Context) error { return run(ctx, clients, image) }
	if !o.leaderElect {
		return work(ctx)
	}
	// A client of its own keeps the Lease clear of the rate limit.
	return lead(ctx, kubernetes.NewForConfigOrDie(config), o.namespace, work)
}

func (o options) restConfig() (config *rest.Config, err error) {
	if o.kubeconfig != "" {
		config, err = clientcmd.BuildConfigFromFlags("", o.kubeconfig)
	} else if config, err = rest.InClusterConfig(); errors.Is(err, rest.ErrNotInCluster) {
		err = errors.New("outside a pod, give --kubeconfig")
	}
	if err != nil {
		return nil, err
	}
	// All the sets share this limit.
	config.QPS, config.Burst, config.UserAgent = 100, 200, program+"/"+version.Version
	config.ContentType = runtime.ContentTypeProtobuf // but for the sets, whose client has its own
	return config, nil
}

// ownImage reads the pod, so that setting the Deployment's image is all that an upgrade takes.
func (o options) ownImage(ctx context.Context, kube kubernetes.Interface) (string, error) {
	name := os.Getenv(api.EnvPodName)
	switch {
	case o.image != "":
		return o.image, nil
	case name == "" || o.namespace == "":
		return "", fmt.Errorf("give --image, or set $%s and $%s", api.EnvPodName, envPodNamespace)
	}
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	pod, err := kube.CoreV1().Pods(o.namespace).Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return "", fmt.Errorf("finding the operator's own image: %w", err)
	}
	return pod.Spec.Containers[0].Image, nil
}

// serve answers as healthy and ready with or without the API or the Lease: a restart would bring back neither.
func serve(address string) (stop func(), err error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("--listen: %w", err)
	}
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", legacyregistry.Handler())
	for _, pattern := range []string{"GET /healthz", "GET /readyz"} {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprintln(w, "ok") })
	}
	server := &http.Server{Handler: mux, ReadHeaderTimeout: 10 * time.Second}
	go func() { _ = server.Serve(listener) }() // a probe tells if it ends early
	return func() { _ = server.Close() }, nil
}
