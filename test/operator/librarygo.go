//go:build !keelson

package main

import (
	"errors"

	"github.com/openshift/library-go/pkg/operator/staticpod"
	"github.com/spf13/cobra"

	"github.com/keelson-project/keelson/test/operator/settings"
)

func extraCommands() []*cobra.Command { return nil }

func extraOptions(builder staticpod.Builder, options settings.Keelson) (staticpod.Builder, error) {
	if options != (settings.Keelson{}) {
		return nil, errors.New("library-go has none of Keelson's own options")
	}
	return builder, nil
}
