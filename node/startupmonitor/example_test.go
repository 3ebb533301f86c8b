package startupmonitor_test

import (
	"fmt"
	"log"
	"time"

	"github.com/spf13/cobra"

	"github.com/keelson-project/keelson/node/startupmonitor"
)

func Example() {
	root := &cobra.Command{Use: "my-operator"}
	root.AddCommand(startupmonitor.New(nil))

	monitor := startupmonitor.Template{
		Namespace: "kube-system", Target: "kube-apiserver",
		Image: "example.com/my-operator:1", Command: []string{"my-operator", "startup-monitor"},
		Timeout: time.Minute,
	}
	manifest, err := monitor.Manifest()
	if err != nil {
		log.Fatal(err)
	}
	// The data of the ConfigMap kube-apiserver-pod, beside pod.yaml.
	data := map[string]string{monitor.Key(): manifest}
	for key := range data {
		fmt.Println(key)
	}
	// Output: kube-apiserver-startup-monitor-pod.yaml
}
