package host

import (
	"maps"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/natron-cm/natron/internal/host/command"
)

// environment is a job's changes to the process's environment, which other jobs share.
type environment struct {
	sync.Mutex
	changed map[string]*string // Nil unsets.
}

// Setenv sets a variable for the rest of the job; nil unsets it.
func (w Writer) Setenv(name string, text *string) {
	w.environ.Lock()
	defer w.environ.Unlock()
	if w.environ.changed == nil {
		w.environ.changed = map[string]*string{}
	}
	w.environ.changed[name] = text
}

// Environ returns the variables that the job's programs get.
func (r Reader) Environ() map[string]string {
	spec := r.environ.applyTo(command.Spec{})
	variables := map[string]string{}
	for _, pair := range append(os.Environ(), spec.Env...) {
		if name, text, _ := strings.Cut(pair, "="); !slices.Contains(spec.Unset, name) {
			variables[name] = text
		}
	}
	return variables
}

func (e *environment) applyTo(spec command.Spec) command.Spec {
	e.Lock()
	defer e.Unlock()
	if len(e.changed) == 0 || spec.CleanEnv {
		return spec
	}
	var set []string
	for _, name := range slices.Sorted(maps.Keys(e.changed)) {
		if text := e.changed[name]; text != nil {
			set = append(set, name+"="+*text)
		} else {
			spec.Unset = append(slices.Clip(spec.Unset), name)
		}
	}
	spec.Env = append(set, spec.Env...)
	return spec
}
