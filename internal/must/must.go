// Package must ends a test at an error that it cannot go on from.
package must

import "testing"

// Succeed fails the test at once if there is an error.
func Succeed(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
