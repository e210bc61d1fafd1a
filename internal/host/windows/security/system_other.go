//go:build !windows

package security

import "errors"

var errNotWindows = errors.New("only Windows has security descriptors")

func readObject(Object, Parts) (Descriptor, error) { return Descriptor{}, errNotWindows }

func writeObject(Object, Descriptor) error { return errNotWindows }

func subkeyNames(Object) ([]string, error) { return nil, errNotWindows }

func accountSID(string) (SID, error) { return "", nil }

func domainSID(string) (SID, error) { return "", nil }

func accountName(SID) string { return "" }

func computerName() string { return "" }
