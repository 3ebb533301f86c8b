package etcd_test

import (
	"testing"

	"github.com/keelson-project/keelson/test/cluster"
	"github.com/keelson-project/keelson/test/etcd"
	"github.com/keelson-project/keelson/test/harness"
)

func Example() {
	_ = func(t *testing.T) { // the body of a test
		members := etcd.Deploy(t, harness.Start(t, harness.Options{Images: []cluster.Image{etcd.Image()}}))
		members.Run(harness.Keelson)
		members.AwaitRevision(1)

		writer := members.Write()
		members.Roll("second")
		writer.Verify()
	}
}
