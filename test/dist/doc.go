// Package dist tests Keelson from outside its checkout: the archives of `make dist`, and the module.
package dist
