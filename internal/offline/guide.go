package offline

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"strings"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/host/command"
	"github.com/natron-cm/natron/internal/jinja"
	"github.com/natron-cm/natron/internal/secret"
	"github.com/natron-cm/natron/internal/value"
)

// The sources of stand-ins that are not functions.
const (
	FromHost         = "host"          // A file, a download or the clock.
	FromGrain        = "grain"         // One that the built-in platforms do not have.
	FromPillar       = "pillar"        // Data that a real host may have.
	FromBrokenPillar = "broken-pillar" // Data of a file whose own problem is reported.
	FromName         = "name"          // What is looked up under a made-up host name.
)

// guide is a run's call.Offline.
type guide struct{ *Run }

func (g guide) Knows(function string) bool { return g.site.FunctionOwner(function) != Nobody }

func (g guide) Lenient() bool { return g.lenient }

func (g guide) Doubt(d jinja.Doubt) {
	if key := (doubtKey{d.Kind, d.Source, d.Pos.File.Name, d.Pos.Line}); !g.doubted[key] {
		g.doubted[key], g.Doubts = true, append(g.Doubts, d)
	}
}

type doubtKey struct {
	kind         jinja.DoubtKind
	source, file string
	line         int
}

func (g guide) Missing(variable string, dict *value.Map, key value.Value) (value.Value, bool) {
	name, _ := key.(string)
	switch {
	case variable == "pillar" && g.unknownPillar != "":
		return value.StandIn(g.unknownPillar), !isSlip(name, dict)
	case g.askedForPillar && variable != "" && !strings.HasPrefix(variable, "grains") && g.mayComeFromPillar(dict, name):
		return value.StandIn(FromPillar), true
	case g.Host.Target == "":
	case strings.Contains(name, MadeUp) || name == g.Host.ID && g.Host.Target != name:
		return value.StandIn(FromName), true
	case variable == "grains" || strings.HasPrefix(variable, "grains") && strings.Contains(variable, "interfaces"):
		if variable != "grains" || !isSlip(name, dict) && !isPlatformGrain(name) {
			return value.StandIn(FromGrain), true
		}
	}
	return nil, false
}

// mayComeFromPillar is for the settings of a formula, into which it merges a pillar that is not here.
// A slip for one of their keys, or a platform that a table lacks, is not of that kind.
func (g guide) mayComeFromPillar(dict *value.Map, key string) bool {
	return g.unknownPillar == FromPillar && key != "" && !isSlip(key, dict) && key != g.Host.Grains.Text("os_family") && key != g.Host.Grains.Text("os")
}

// isSlip also takes two swapped letters in a key that is too short for a suggestion.
func isSlip(key string, dict *value.Map) bool {
	_, near := diag.Nearest(key, dict.Names())
	return near || len(key) == 2 && dict.Has(key[1:]+key[:1])
}

func isPlatformGrain(name string) bool {
	for _, grains := range platformGrains().All() {
		if grains.(*value.Map).Has(name) {
			return true
		}
	}
	return false
}

func (g guide) Answer(ctx context.Context, s *call.Scope, request call.Request) (value.Value, bool) {
	name := request.Function
	if g.plugins != nil && g.site.FunctionOwner(name) == Tree {
		if f, err := s.Lookup(name); err == nil && f.Signature != nil {
			return nil, false
		}
	}
	decrypts := strings.HasPrefix(name, "secret.decrypt")
	if f, builtIn := s.Functions[name]; builtIn && f.Effect == call.Computes && !decrypts && g.site.FunctionOwner(name) == Natron {
		return g.lookUp(ctx, s, request)
	}
	answer := g.answerTo(s, request)
	if decrypts {
		s.Secrets.Add(answer, secret.Marked)
	}
	return answer, true
}

// answerTo prefers the inventory's answer for the function with the most of its arguments.
func (g guide) answerTo(s *call.Scope, request call.Request) value.Value {
	words := []string{request.Function}
	for _, argument := range request.Args {
		words = append(words, value.Str(argument))
	}
	for ; len(words) > 0; words = words[:len(words)-1] {
		if answer, given := g.Host.Answers.Get(strings.Join(words, " ")); given {
			return value.Copy(answer)
		}
	}
	if g.site.distinct { // The arguments are masked first: a digest of a password could be searched for.
		sum := sha256.Sum256([]byte(value.Repr(s.Masked(value.Tuple{value.Tuple(request.Args), request.Kwargs.Clone()}))))
		return value.StandIn(request.Function + "." + hex.EncodeToString(sum[:4]))
	}
	return value.StandIn(request.Function)
}

// lookUp answers a lookup by path whose way leads through a stand-in, or to what only a real host would have.
func (g guide) lookUp(ctx context.Context, s *call.Scope, request call.Request) (value.Value, bool) {
	if len(request.Args) == 0 {
		return nil, false
	}
	path, _ := request.Args[0].(string)
	first, _, _ := strings.Cut(path, ":")
	hasDefault := len(request.Args) > 1 || request.Kwargs.Has("default")
	switch request.Function {
	case "grains.get":
		if !hasDefault && !s.Grains.Has(first) {
			return g.Missing("grains", s.Grains, first)
		}
	case "pillar.get", "pillar.fetch", "config.get":
		pillar, _ := s.Pillar(ctx)
		g.askedForPillar = true
		if !pillar.Has(first) && g.unknownPillar == FromBrokenPillar && request.Function != "config.get" {
			return value.StandIn(FromBrokenPillar), true
		}
		var at value.Value = pillar
		for step := range strings.SplitSeq(path, ":") {
			dict, _ := at.(*value.Map)
			if at = dict.At(step); at == nil && !hasDefault && dict != nil {
				return g.Missing("", dict, step)
			}
			if _, ok := value.StandsIn(at); ok {
				return at, true
			}
		}
	}
	return nil, false
}

// noCommands is the runner of a job that may start no program.
type noCommands struct{}

func (noCommands) Run(context.Context, command.Spec) (command.Result, error) {
	return command.Result{}, call.ErrOffline
}

func (noCommands) LookPath(string) (string, error) { return "", call.ErrOffline }
