//go:build !linux

package evidence

import "errors"

func openForWriting(string) (bool, error) { return false, errors.ErrUnsupported }
