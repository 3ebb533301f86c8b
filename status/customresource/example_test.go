package customresource_test

import (
	"context"
	"log"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/keelson-project/keelson/status"
	"github.com/keelson-project/keelson/status/customresource"
)

func Example() {
	config, err := rest.InClusterConfig()
	if err != nil {
		log.Fatal(err)
	}
	var board status.Board
	board.Declare(status.Source{Name: "Config"}).Report(status.Result{})
	publisher := &status.Publisher{Board: &board, Resource: customresource.New(customresource.Options{
		Client:   dynamic.NewForConfigOrDie(config),
		Resource: schema.GroupVersionResource{Group: "example.com", Version: "v1", Resource: "networks"},
		Name:     "cluster",
	})}
	log.Print(publisher.Run(context.Background()))
}
