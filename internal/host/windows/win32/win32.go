// Package win32 owns what the packages for the parts of Windows share: the way to their system
// calls, names that ignore case, and a dry run's record of named objects.
//
// Each of those packages declares a System interface of plain calls. Its _windows file implements
// that on an empty struct, and all that decides is portable, so that it is tested on any machine.
package win32

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/value"
)

// Kernel is the kernel grain of Windows.
const Kernel = "Windows"

// ErrNotWindows is the answer of every system call elsewhere.
var ErrNotWindows = errors.New("this works only on Windows")

// Is reports whether the host runs Windows.
func Is(h host.Reader) bool { return h.Platform.Kernel == Kernel }

// System returns a test's stand-in for the calls T, or else native, which has them only on Windows.
func System[T any](h host.Reader, native any) (T, error) {
	if system, ok := host.StandIn[T](h); ok {
		return system, nil
	}
	system, ok := native.(T)
	if !ok {
		return system, ErrNotWindows
	}
	return system, nil
}

// Fold gives the form in which Windows compares names.
func Fold(name string) string { return strings.ToUpper(name) }

// Has reports whether names holds name, in any case.
func Has(names []string, name string) bool {
	return slices.ContainsFunc(names, func(each string) bool { return Fold(each) == Fold(name) })
}

// Sort puts names in order, whatever their case.
func Sort(names []string) {
	slices.SortFunc(names, func(a, b string) int { return strings.Compare(Fold(a), Fold(b)) })
}

// Variable gives the spelling that an environment variable already has, where its case does not matter.
func Variable(h host.Reader, name string) string {
	if Is(h) {
		for has := range h.Environ() {
			if Fold(has) == Fold(name) {
				return has
			}
		}
	}
	return name
}

// Change is something to do, and what a dry run records in its place.
type Change struct {
	Apply   func(ctx context.Context, w host.Writer) error
	Foresee func(h host.Reader)
}

// Update is what would make a named object as it is described.
type Update struct {
	IsNew   bool
	Changes *value.Map // Empty if there is nothing to do.
	Change
}

type forecast[T any] map[string]*T

// Foresee records what a dry run would have made of a named object; nil says that it is gone.
func Foresee[T any](h host.Reader, name string, object *T) {
	f := host.Forecast[forecast[T]](h)
	if *f == nil {
		*f = forecast[T]{}
	}
	(*f)[Fold(name)] = object
}

// Foreseen returns what Foresee recorded, if it did.
func Foreseen[T any](h host.Reader, name string) (object *T, recorded bool) {
	object, recorded = (*host.Forecast[forecast[T]](h))[Fold(name)]
	return object, recorded
}
