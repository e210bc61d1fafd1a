package plugin

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/clock"
	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/value"
)

// protocolVersion changes only when a plugin that follows the documentation would break.
const protocolVersion = 1

// greetingPatience bounds a program's first answer, as that takes no work.
const greetingPatience = 20 * time.Second

// errand is one request to a plugin, with the world that its callbacks are served in.
type errand struct {
	*environment
	scope    *call.Scope
	from     source
	readOnly bool // It may not call a function that changes the host.
}

// view numbers what a plugin can see of grains and pillar, so that it need ask again only after a change.
type view struct {
	number int
	scope  *call.Scope
	grains []byte
}

func (v *view) of(s *call.Scope) int {
	grains, _ := value.AppendEncoded(nil, s.Grains) // Grains that cannot be sent are reported when asked for.
	if v.scope == nil || !s.SharesPillar(v.scope) || !bytes.Equal(grains, v.grains) {
		*v = view{v.number + 1, s, grains}
	}
	return v.number
}

// ask sends a request, given as its method and then its fields, and returns the result.
func (r errand) ask(ctx context.Context, method string, fields ...value.Value) (value.Value, error) {
	p, isNew, err := r.process(r.scope, r.from)
	if err == nil && isNew && r.from.program && method != "describe" { // It was started again.
		_, err = r.send(ctx, p, "describe")
	}
	if err != nil {
		return nil, err
	}
	return r.send(ctx, p, method, fields...)
}

func (r errand) send(ctx context.Context, p *process, method string, fields ...value.Value) (value.Value, error) {
	s := r.scope
	s.Observe()
	request := value.MapOf("version", protocolVersion, "method", method)
	request.Update(value.MapOf(fields...))
	if !r.from.program {
		request.Update(value.MapOf("file", r.from.file, "test", s.Test, "saltenv", s.Saltenv))
	}
	request, err := sendable(request)
	if err != nil {
		return nil, err
	}
	patience := clock.Seconds(s.Config.PluginTimeout)
	if method == "describe" && r.from.program {
		patience = min(patience, greetingPatience)
	}
	stamp := func(message *value.Map) {
		if !r.from.program {
			message.Set("view", p.view.of(s))
		}
	}
	answer, err := p.converse(ctx, request, patience, stamp, func(callback *value.Map) *value.Map { return r.reply(ctx, callback) })
	if err != nil && !r.from.program { // One interpreter serves every file.
		return nil, fmt.Errorf("%s, in %s: %w", r.from.file, cmp.Or(request.Text("name"), method), err)
	} else if err != nil {
		return nil, err
	}
	if code, ok := answer.At("retcode").(int); ok && method == "call" {
		s.SetRetcode(code)
	}
	if failure := answer.At("error"); failure != nil {
		return nil, r.placed(value.Str(failure), answer)
	}
	return fromWire(answer.At("result"))
}

// placed puts a failure at the line of the tree that the plugin names.
func (r errand) placed(message string, answer *value.Map) error {
	name := answer.Text("file")
	if name == "" {
		return errors.New(message)
	}
	file := &diag.File{Name: name}
	if r.tree != nil {
		if text, err := r.tree.Read(r.ctx, name); err == nil {
			file.Text, file.Path = string(text), r.tree.Path(name)
		}
	}
	line, _ := answer.At("line").(int)
	return diag.Errorf(diag.Pos{File: file, Line: line}, "%s", message)
}

func (r errand) reply(ctx context.Context, callback *value.Map) *value.Map {
	result, err := value.Catch(func() (value.Value, error) {
		if _, err := fromWire(callback); err != nil {
			return nil, err
		}
		return r.serve(ctx, callback)
	})
	var sent *value.Map
	if err == nil {
		sent, err = sendable(value.MapOf("result", result))
	}
	if err != nil {
		return value.MapOf("error", err.Error())
	}
	return sent
}

func (r errand) serve(ctx context.Context, callback *value.Map) (value.Value, error) {
	name := callback.Text("name")
	positional, _ := value.Sequence(callback.At("args"))
	named, _ := callback.At("kwargs").(*value.Map)
	switch method := callback.Text("method"); {
	case method == "call":
		return r.call(ctx, call.Request{Function: name, Args: positional, Kwargs: named})
	case r.from.program:
	case method == "log":
		var level slog.Level
		err := level.UnmarshalText([]byte(strings.TrimSuffix(callback.Text("level"), "ing")))
		r.scope.Log.Log(ctx, level, callback.Text("text"), "plugin", r.from.file)
		return nil, err
	case method == "get":
		return r.get(ctx, name)
	case method == "find":
		return r.find(kind(callback.Text("kind")), name)
	case method == "names":
		return r.names(kind(callback.Text("kind"))), nil
	case method == "state":
		return r.runState(ctx, name, named)
	}
	return nil, fmt.Errorf("there is no callback %q", callback.Text("method"))
}

func (r errand) call(ctx context.Context, request call.Request) (value.Value, error) {
	if r.readOnly {
		if f, err := r.scope.Lookup(request.Function); err == nil && f.Effect == call.Changes {
			return nil, fmt.Errorf("%s can change the host, so a plan or a read-only function cannot call it", f.Name)
		}
	}
	result, err := r.scope.Nested().Invoke(ctx, request)
	return result.Value, err
}
