//go:build !windows

package security

import "errors"

var errNotWindows = errors.New("only Windows has security descriptors")

func (native) ReadSecurity(Object, Parts) (Descriptor, error) { return Descriptor{}, errNotWindows }

func (native) WriteSecurity(Object, Descriptor) error { return errNotWindows }

func (native) SubkeyNames(Object) ([]string, error) { return nil, errNotWindows }
