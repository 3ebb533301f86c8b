// Package keelson rolls configuration out to static pods, such as etcd or the
// API server, one node at a time and without losing the control plane. It has
// no code of its own. This page follows one change through the packages.
//
// An operator describes its operand to the Builder in
// [github.com/keelson-project/keelson/staticpod], and starts the controllers
// that it returns. Then someone edits a ConfigMap.
//
// Package [github.com/keelson-project/keelson/revision] waits for the inputs to
// settle, validates the manifest, and copies them all into a numbered,
// immutable revision.
//
// Package [github.com/keelson-project/keelson/installer] starts an installer
// pod on the next few nodes. Its planner,
// [github.com/keelson-project/keelson/installer/plan], picks one node, checks
// that its peers serve, and permits its swap.
//
// On that node, [github.com/keelson-project/keelson/node/installerpod] renames
// the new manifest into place, watches the pod start, and either confirms it or
// goes back to the last known good revision.
//
// When every node is done, [github.com/keelson-project/keelson/controllers]
// reports the version and prunes old revisions. All the while,
// [github.com/keelson-project/keelson/guard] keeps drains from taking a second
// member down, and each controller's results become conditions through
// [github.com/keelson-project/keelson/status].
//
// People who write no operator describe the operand in a
// [github.com/keelson-project/keelson/api/v1alpha1.StaticPodSet], for which the
// command keelson runs the same controllers.
//
// Every name that these put in the API or on a node is in
// [github.com/keelson-project/keelson/api].
package keelson
