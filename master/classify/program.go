package classify

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"

	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/clock"
	"github.com/natron-cm/natron/internal/config"
	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/host/command"
	"github.com/natron-cm/natron/internal/text/textfile"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/internal/yaml/rubyyaml"
	"github.com/natron-cm/natron/internal/yaml/saltyaml"
)

// runsPerCore is above one because a classifier mostly waits for a database.
const runsPerCore = 8

// ErrClassifier is in every error of the external_nodes program. The rest of such an error
// quotes what the program printed, and so is for operators and not for minions.
var ErrClassifier = errors.New("the classifier (external_nodes) failed")

// program is the external_nodes setting.
type program struct {
	cfg   *config.Master
	slots chan struct{}
}

func newProgram(cfg *config.Master) *program {
	return &program{cfg, make(chan struct{}, runsPerCore*runtime.GOMAXPROCS(0))}
}

// answer is what a classifier says of a host.
type answer struct {
	environment string
	classes     []string // As SLS names.
	parameters  *value.Map
}

func (p *program) ask(ctx context.Context, h *Host, grains *value.Map, wanted string) (answer, error) {
	select {
	case p.slots <- struct{}{}:
		defer func() { <-p.slots }()
	case <-ctx.Done():
		return answer{}, ctx.Err()
	}
	var a answer
	printed, err := p.run(ctx, h, grains, wanted)
	if err == nil {
		a, err = parseAnswer(printed)
	}
	if err != nil {
		return answer{}, fmt.Errorf("%w: %s", ErrClassifier, err.Error())
	}
	return a, nil
}

func (p *program) run(ctx context.Context, h *Host, grains *value.Map, wanted string) (string, error) {
	path, err := p.cfg.Guarded(p.cfg.ExternalNodes)
	if err != nil {
		return "", err
	}
	input := value.MapOf("id", h.ID, "environment", wanted, "grains", grains, "trusted", h.Trusted)
	text, err := value.AppendJSON(nil, input, value.JSONOptions{})
	if err != nil {
		return "", fmt.Errorf("it cannot be given the grains: %w", err)
	}
	result, err := command.System{}.Run(ctx, command.Spec{
		Argv: []string{path, h.ID}, Env: []string{"NATRON_ENVIRONMENT=" + wanted}, Stdin: bytes.NewReader(append(text, '\n')),
		Timeout: clock.Seconds(p.cfg.ExternalNodesTimeout),
	})
	if err != nil {
		return "", err
	}
	printed := result.Stdout
	result.Stdout = "" // It may hold parameters, which are pillar, and so belongs in no error.
	return printed, result.Err()
}

// parseAnswer reads Puppet's ENC format. An unknown key is an error, or a misspelt
// "environment" would leave the choice to the minion.
func parseAnswer(printed string) (answer, error) {
	const name = "its output"
	text, err := textfile.Clean(name, []byte(printed))
	if err != nil {
		return answer{}, err
	}
	data, err := rubyyaml.Load(&diag.File{Name: name, Text: text})
	if err != nil {
		return answer{}, err
	}
	named, isMap := data.(*value.Map)
	if !isMap && data != nil {
		return answer{}, fmt.Errorf("it printed a %s, and not a mapping of environment, classes and parameters", value.TypeName(data))
	}
	var node struct {
		Environment string      `arg:"environment"`
		Classes     value.Value `arg:"classes"`
		Parameters  *value.Map  `arg:"parameters"`
		_           struct{}    `inert:"name"`
	}
	if err := args.Bind(&node, nil, named); err != nil {
		return answer{}, errors.New(strings.ReplaceAll(err.Error(), "argument", "key"))
	}
	a := answer{environment: node.Environment, parameters: value.NewMap(0)}
	a.parameters.Update(node.Parameters)
	err = a.addClasses(node.Classes)
	// A classifier that echoes a grain would have the master decrypt whatever a host likes.
	value.Walk(a.parameters, func(key, v value.Value, _ *value.Origin) value.Value {
		if _, sealed := v.(saltyaml.Encrypted); sealed {
			err = fmt.Errorf("the parameter %s is !encrypted, which only a pillar file's value can be", value.Repr(key))
		}
		return v
	})
	return a, err
}

// addClasses takes a list of names, or a mapping of names to parameters. Those go into
// the pillar under the keys that Hiera would give them, such as ntp::servers.
func (a *answer) addClasses(classes value.Value) error {
	entries, isMap := classes.(*value.Map)
	if !isMap {
		items, isList := value.Sequence(classes)
		if !isList && classes != nil {
			return fmt.Errorf("classes must be a list or a mapping, not a %s", value.TypeName(classes))
		}
		entries = value.NewMap(len(items))
		for _, item := range items {
			if _, isText := item.(string); !isText {
				return fmt.Errorf("a class must be a name, not a %s", value.TypeName(item))
			}
			entries.Set(item, nil)
		}
	}
	for key, v := range entries.All() {
		class := strings.TrimPrefix(value.Str(key), "::")
		parameters, isMap := v.(*value.Map)
		if !isMap && value.Truthy(v) {
			return fmt.Errorf("the parameters of class %s must be a mapping, not a %s", class, value.TypeName(v))
		}
		a.classes = append(a.classes, strings.ReplaceAll(class, "::", "."))
		for _, e := range parameters.Entries() {
			e.Key = class + "::" + value.Str(e.Key)
			a.parameters.Put(e)
		}
	}
	return nil
}
