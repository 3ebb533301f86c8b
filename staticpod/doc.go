// Package staticpod builds the controllers that roll a static pod across a
// cluster's control-plane nodes. It takes the place of library-go's package of
// the same name.
//
// An operator says what its revisions are made of and how its image runs the
// installer, starts its informers, and then starts what the Builder returns.
package staticpod
