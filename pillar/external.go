package pillar

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/clock"
	"github.com/natron-cm/natron/internal/config"
	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/host/command"
	"github.com/natron-cm/natron/internal/render"
	"github.com/natron-cm/natron/internal/text/textfile"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/internal/yaml/saltyaml"
)

// external adds what the sources of ext_pillar give, in their order. None is cached.
func (c *compiler) external(ctx context.Context, pillar *stack) {
	if settings := c.scope.Config; len(settings.ExtPillar.Git) > 0 && settings.Opts.At("__role") == "minion" {
		c.report(diag.Pos{}, errors.New("ext_pillar: only a master fetches pillar from git"))
	}
	for _, source := range c.scope.Config.ExtPillar.Programs {
		if len(c.problems) > 0 {
			return
		}
		data, err := c.cached(ctx, "external\x00"+source.Name, func(r *recorder) (value.Value, error) {
			r.volatile = true
			s, _ := c.isolate(r, render.File{}, c.grains.Copy())
			return c.askExternal(ctx, s, source, pillar.data)
		})
		layer, isMap := data.(*value.Map)
		if err == nil && !isMap && data != nil {
			err = fmt.Errorf("want a mapping, not a %s", value.TypeName(data))
		}
		if err != nil {
			c.report(source.Pos, diag.Errorf(source.Pos, "ext_pillar %s: %s", source.Name, err.Error()))
		} else if layer.Len() > 0 {
			c.visit(Layer{Source: "ext_pillar", File: source.Name, Via: source.Pos, Data: layer})
			pillar.push(layer)
		}
	}
}

// plainID is a name that a shell takes as text wherever it stands in a command, in quotes or out.
var plainID = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\pL\pN_][\pL\pN_.@:+=,-]*$`) })

func (c *compiler) askExternal(ctx context.Context, s *call.Scope, source config.PillarProgram, soFar *value.Map) (value.Value, error) {
	id, isCommand := c.scope.Config.ID, source.Name == "cmd_yaml" || source.Name == "cmd_json"
	switch {
	case s.Offline != nil && isCommand, s.Plugins == nil && !isCommand:
		return nil, call.ErrOffline
	case !isCommand:
		request := call.Request{Function: source.Name}
		if named, ok := source.Settings.(*value.Map); ok {
			request.Kwargs = named
		} else if request.Args, ok = value.Sequence(source.Settings); !ok {
			request.Args = []value.Value{source.Settings}
		}
		return s.Plugins.Pillar(ctx, s, request, id, soFar)
	}
	line, ok := source.Settings.(string)
	if !ok {
		return nil, errors.New("want a command")
	}
	if strings.Contains(line, "%s") && !plainID().MatchString(id) {
		return nil, fmt.Errorf("the name %q is not safe in a command: use \"$NATRON_MINION_ID\" in place of %%s", id)
	}
	result, err := s.Runner.Run(ctx, command.Spec{
		Argv: command.Shell("", strings.ReplaceAll(line, "%s", id)), Env: []string{"NATRON_MINION_ID=" + id},
		Timeout: clock.Seconds(s.Config.PluginTimeout),
	})
	if err == nil {
		err = result.Err()
	}
	if err != nil {
		return nil, err
	}
	text, err := textfile.Clean("its output", []byte(result.Stdout))
	if err != nil {
		return nil, err
	}
	if source.Name == "cmd_json" {
		return value.ParseJSON(text)
	}
	return saltyaml.Load(text, &diag.File{Name: "its output", Text: text})
}
