// Package test holds the functions that check a minion and the way that arguments reach it.
package test

import (
	"context"
	"errors"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/clock"
	"github.com/natron-cm/natron/internal/value"
)

// Functions lists test.*.
func Functions() []call.Function {
	return []call.Function{
		call.Pure[Ping]("test.ping"), call.Pure[Ping]("test.true"), call.Pure[False]("test.false"),
		call.Pure[Echo]("test.echo"), call.Pure[Outputter]("test.outputter"),
		call.Pure[Arg]("test.arg"), call.Pure[Arg]("test.arg_clean"), call.Pure[Kwarg]("test.kwarg"),
		call.Pure[ArgType]("test.arg_type"), call.Pure[ArgRepr]("test.arg_repr"),
		call.Observer[Sleep]("test.sleep"), call.Observer[RandSleep]("test.rand_sleep"),
		call.Pure[Retcode]("test.retcode"), call.Pure[Exception]("test.exception"), call.Pure[Assertion]("test.assertion"),
		call.Pure[Version]("test.version"), call.Pure[Provider]("test.provider"),
	}
}

// Ping returns True, which shows that the minion is there.
type Ping struct{}

func (Ping) Call(context.Context, *call.Scope) (value.Value, error) { return true, nil }

// False returns False.
type False struct{}

func (False) Call(context.Context, *call.Scope) (value.Value, error) { return false, nil }

// Echo returns its argument.
type Echo struct {
	Text value.Value `arg:"text,required"` // What to return.
}

func (f Echo) Call(context.Context, *call.Scope) (value.Value, error) { return f.Text, nil }

// Outputter returns its argument, to try an output format on.
type Outputter struct {
	Data value.Value `arg:"data,required"` // What to return.
}

func (f Outputter) Call(context.Context, *call.Scope) (value.Value, error) { return f.Data, nil }

// Arg returns its arguments as the minion has read them.
type Arg struct {
	Args   []value.Value `arg:"*"`  // Any values.
	Kwargs *value.Map    `arg:"**"` // Any named values.
}

func (f Arg) Call(context.Context, *call.Scope) (value.Value, error) {
	return value.MapOf("args", value.Tuple(f.Args), "kwargs", f.Kwargs), nil
}

// Kwarg returns its named arguments.
type Kwarg struct {
	Kwargs *value.Map `arg:"**"` // Any named values.
}

func (f Kwarg) Call(context.Context, *call.Scope) (value.Value, error) { return f.Kwargs, nil }

// ArgType returns the types of its arguments.
type ArgType struct{ Arg }

func (f ArgType) Call(context.Context, *call.Scope) (value.Value, error) {
	class := func(v value.Value) string { return "<class '" + value.TypeName(v) + "'>" }
	positional, named := value.NewList(), value.NewMap(f.Kwargs.Len())
	for _, v := range f.Args {
		positional.Append(class(v))
	}
	for key, v := range f.Kwargs.All() {
		named.Set(key, class(v))
	}
	return value.MapOf("args", positional, "kwargs", named), nil
}

// ArgRepr returns its arguments as Python would print them.
type ArgRepr struct{ Arg }

func (f ArgRepr) Call(context.Context, *call.Scope) (value.Value, error) {
	return value.MapOf("args", value.Repr(value.Tuple(f.Args)), "kwargs", value.Repr(f.Kwargs)), nil
}

// Sleep waits, and returns True.
type Sleep struct {
	Length float64 `arg:"length,required"` // Seconds.
}

func (f Sleep) Call(ctx context.Context, _ *call.Scope) (value.Value, error) {
	select {
	case <-time.After(clock.Seconds(f.Length)):
		return true, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// RandSleep waits for a random time, and returns True.
type RandSleep struct {
	Max float64 `arg:"max" default:"60"` // The most seconds.
}

func (f RandSleep) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	return Sleep{Length: f.Max * rand.Float64()}.Call(ctx, s)
}

// Retcode returns True with an exit code.
type Retcode struct {
	Code int `arg:"code" default:"42"` // The exit code.
}

func (f Retcode) Call(_ context.Context, s *call.Scope) (value.Value, error) {
	s.SetRetcode(f.Code)
	return true, nil
}

// Exception fails.
type Exception struct {
	Message string `arg:"message" default:"Test Exception"` // What the error says.
}

func (f Exception) Call(context.Context, *call.Scope) (value.Value, error) {
	return nil, errors.New(f.Message)
}

// Assertion fails unless its argument is true.
type Assertion struct {
	Assertion value.Value `arg:"assertion,required"` // The value to check.
}

func (f Assertion) Call(context.Context, *call.Scope) (value.Value, error) {
	if !value.Truthy(f.Assertion) {
		return nil, errors.New("the assertion is false")
	}
	return nil, nil
}

// Version returns the saltversion grain: the release of Salt that the minion is compatible with.
type Version struct{}

func (Version) Call(_ context.Context, s *call.Scope) (value.Value, error) {
	return s.Grains.At("saltversion"), nil
}

// Provider returns the name of the Salt module that would serve a module on this host,
// such as aptpkg for pkg, or "" if there are no such functions.
type Provider struct {
	Module string `arg:"module,required"` // Such as pkg or service.
}

func (f Provider) Call(_ context.Context, s *call.Scope) (value.Value, error) {
	providers := map[string]string{
		"pkg Debian": "aptpkg", "pkg RedHat": "yumpkg", "pkg Suse": "zypperpkg", "pkg Arch": "pacmanpkg", "pkg Alpine": "apkpkg",
		"pkg FreeBSD": "pkgng", "pkg Windows": "win_pkg",
		"service systemd": "systemd_service", "service Debian": "debian_service", "service RedHat": "rh_service",
		"service Alpine": "gentoo_service", "service FreeBSD": "freebsdservice", "service Windows": "win_service",
		"user Linux": "useradd", "user FreeBSD": "pw_user", "user Windows": "win_useradd",
		"group Linux": "groupadd", "group FreeBSD": "pw_group", "group Windows": "win_groupadd", "cmd Linux": "cmdmod",
	}
	for _, grain := range []string{"init", "os_family", "kernel"} {
		if provider, ok := providers[f.Module+" "+s.Grains.Text(grain)]; ok {
			return provider, nil
		}
	}
	for name := range s.Functions {
		if strings.HasPrefix(name, f.Module+".") {
			return f.Module, nil
		}
	}
	return "", nil
}
