// Package takeovere2e tests, on real kubelets, what an operator that moves over
// from library-go relies on: a takeover and a hand-back, guards, and
// certificate rotation. It holds only tests.
//
// library-go takes most of a minute for each node, so the tests that run it use
// one node or two.
package takeovere2e
