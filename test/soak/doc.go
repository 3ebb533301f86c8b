// Package soak rolls a real etcd without pause, under random operator kills,
// API outages and power cuts. It is a benchmark so that it runs only on request.
package soak
