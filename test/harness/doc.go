// Package harness is what Keelson's end-to-end tests and benchmark share: a
// cluster with the test images, an operand that is cleaned away after each test,
// either build of the test operator, and two witnesses. The [Prober] asks the
// operands themselves, and [Operand.History] holds each status that was written.
//
// Every method fails the test on an error, so call it from the test's own
// goroutine. Tests that call [Start] share one cluster in sequence, and must not
// be parallel. [RunTogether] runs several at once, each on nodes of its own.
package harness
