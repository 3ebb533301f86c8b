package harness_test

import (
	"testing"

	"github.com/keelson-project/keelson/test/harness"
)

func Example() {
	_ = func(t *testing.T) { // the body of a test
		o := harness.Start(t, harness.Options{}).Deploy(t, harness.Spec{})
		o.Run(harness.Keelson)
		o.AwaitRevision(1)

		prober := o.Probe()
		o.Roll("second")
		if down := prober.Timeline().MostDown(); down > 1 {
			t.Errorf("%d operands were down at once", down)
		}
	}
}
