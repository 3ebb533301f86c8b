// Package bench compares Keelson with library-go on a real cluster. It holds
// only a benchmark: run `make bench`.
package bench
