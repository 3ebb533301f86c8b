package schedulerclient_test

import (
	"context"
	"log"

	"k8s.io/client-go/rest"

	"github.com/keelson-project/keelson/examples/scheduler/schedulerclient"
)

func ExampleNew() {
	config, err := rest.InClusterConfig()
	if err != nil {
		log.Fatal(err)
	}
	client, _, err := schedulerclient.New(config)
	if err != nil {
		log.Fatal(err)
	}
	_, status, _, err := client.GetStaticPodOperatorStateWithQuorum(context.Background())
	log.Println(status, err)
}
