// Package event holds the functions that send events to the master.
package event

import (
	"context"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/value"
)

// Functions lists the event functions.
func Functions() []call.Function {
	return []call.Function{call.Changer[Send]("event.send"), call.Changer[FireMaster]("event.fire_master")}
}

// Send sends an event to the master, with its secrets masked. Without a master it goes nowhere.
type Send struct {
	Tag         string      `arg:"tag,required"`  // Such as myco/deploy/done. The master's tags and other minions' are refused.
	Data        *value.Map  `arg:"data"`          // What it carries.
	WithGrains  value.Value `arg:"with_grains"`   // True or a list of names: add grains.
	WithPillar  value.Value `arg:"with_pillar"`   // True or a list of keys: add pillar.
	WithEnv     value.Value `arg:"with_env"`      // True or a list of names: add environment variables.
	WithEnvOpts bool        `arg:"with_env_opts"` // Add saltenv and pillarenv.
	Extra       *value.Map  `arg:"**"`            // Further data.

	_ struct{} `unsupported:"preload"`
}

func (f Send) Run(ctx context.Context, s *call.Scope, _ host.Writer) (value.Value, error) {
	data := &value.Map{}
	for _, part := range []struct {
		key, function string
		wanted        value.Value
	}{{"environ", "environ.items", f.WithEnv}, {"grains", "grains.items", f.WithGrains}, {"pillar", "pillar.items", f.WithPillar}} {
		if !value.Truthy(part.wanted) {
			continue
		}
		all, err := s.Invoke(ctx, call.Request{Function: part.function})
		if err != nil {
			return nil, err
		}
		data.Set(part.key, subset(all.Value, part.wanted))
	}
	if f.WithEnvOpts {
		data.Update(value.MapOf("saltenv", s.Saltenv, "pillarenv", s.Config.Opts.At("pillarenv")))
	}
	data.Update(f.Extra)
	data.Update(f.Data)
	if s.Uplink == nil {
		s.Log.InfoContext(ctx, "there is no master to send an event to", "tag", f.Tag)
		return true, nil
	}
	masked, err := Masked(s, data)
	if err != nil {
		return nil, err
	}
	return true, s.Uplink.SendEvent(ctx, s.Secrets.Text(f.Tag), masked)
}

// Masked returns data as an event may carry it. As in pillar, a key such as password marks a secret.
func Masked(s *call.Scope, data *value.Map) (*value.Map, error) {
	return value.Catch(func() (*value.Map, error) {
		value.Walk(data, func(key, v value.Value, origin *value.Origin) value.Value {
			s.Secrets.Learn(key, v, origin)
			return v
		})
		return s.Masked(data).(*value.Map), nil
	})
}

func subset(all, wanted value.Value) value.Value {
	names, listed := value.Sequence(wanted)
	if name, one := wanted.(string); one {
		names, listed = []value.Value{name}, true
	}
	whole, isMap := all.(*value.Map)
	if !listed || !isMap {
		return all
	}
	part := &value.Map{}
	for _, name := range names {
		if e := whole.Entry(name); e != nil {
			part.Put(*e)
		}
	}
	return part
}

// FireMaster is event.send, with the data first.
type FireMaster struct {
	Data *value.Map `arg:"data"`         // What it carries.
	Tag  string     `arg:"tag,required"` // Its tag.

	_ struct{} `unsupported:"preload"`
}

func (f FireMaster) Run(ctx context.Context, s *call.Scope, h host.Writer) (value.Value, error) {
	return Send{Tag: f.Tag, Data: f.Data}.Run(ctx, s, h)
}
