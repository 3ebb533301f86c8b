// Package compat checks that an operator written against library-go compiles
// against Keelson once its import lines are migrated. It holds only tests.
//
// To check on another library-go than the module's own, which downloads it:
//
//	go test ./test/compat -library-go=v0.0.0-20260821093420-6a2a406da642
package compat
