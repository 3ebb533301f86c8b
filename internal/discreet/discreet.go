// Package discreet keeps the bodies of API requests out of the log.
package discreet

import (
	"context"

	"k8s.io/klog/v2"
)

// Context returns a context whose requests are not logged. At a high log level
// client-go prints each body, Secrets too.
func Context(ctx context.Context) context.Context {
	// component-base, which runs most operators' commands, has klog ignore a context's logger.
	if plain := context.Background(); klog.NewContext(plain, klog.Logger{}) == plain {
		klog.EnableContextualLogging(true)
	}
	return klog.NewContext(ctx, klog.Logger{})
}
