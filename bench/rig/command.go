//go:build linux

package rig

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"time"
)

// Outcome is what came of a command.
type Outcome struct {
	Took   time.Duration // From before the process was made until it had ended.
	Output []byte
}

// Run runs a tool, as Start does, until it ends. It fails unless the exit status is 0.
func (b *Bench) Run(tool, home string, args ...string) (o Outcome, err error) {
	p, err := b.spawn("command", tool, home, args)
	if err != nil {
		return o, err
	}
	defer p.Stop()
	select {
	case <-p.ended:
	case <-time.After(b.Timeout + 10*time.Second):
		return o, fmt.Errorf("%s %q timed out", tool, args)
	}
	o.Took = p.lasted
	if o.Output, err = os.ReadFile(p.log + ".out"); p.exit != nil {
		err = fmt.Errorf("%s %.200q: %w: %s %.600s", tool, args, p.exit, p.complaints(), o.Output)
	}
	return o, err
}

// JSON runs one of Salt's commands with --out=json, and decodes what it prints.
func JSON[T any](b *Bench, tool, home string, args ...string) (printed T, took time.Duration, err error) {
	o, err := b.Run(tool, home, append([]string{"--out=json"}, args...)...)
	if err == nil {
		if err = json.Unmarshal(o.Output, &printed); err != nil {
			err = fmt.Errorf("%s %.200q: %w: %.600s", tool, args, err, o.Output)
		}
	}
	return printed, o.Took, err
}

// Job runs salt on the master. It fails unless exactly the wanted minions, which are sorted, answer and pass the check.
func Job[T any](b *Bench, want []string, check func(minion string, answer T) error, args ...string) (time.Duration, error) {
	patience := []string{"--static", "-t", strconv.Itoa(int(b.Timeout.Seconds()))}
	answers, took, err := JSON[map[string]T](b, "salt", "master", append(patience, args...)...)
	if err != nil {
		return 0, err
	}
	if got := slices.Sorted(maps.Keys(answers)); !slices.Equal(got, want) {
		return 0, fmt.Errorf("%d minions answered %.200q, and not the %d wanted", len(got), args, len(want))
	}
	for minion, answer := range answers {
		if err := check(minion, answer); err != nil {
			return 0, fmt.Errorf("%s: %w", minion, err)
		}
	}
	return took, nil
}

// Is makes a check for Job that wants one answer of all.
func Is[T comparable](want T) func(string, T) error {
	return func(_ string, got T) error {
		if got != want {
			return fmt.Errorf("it answered %v, and not %v", got, want)
		}
		return nil
	}
}

// States is the answer of a state run.
type States map[string]struct {
	Result  bool
	Comment json.RawMessage
	Changes map[string]json.RawMessage
}

// Check wants so many states, all successful, and either all with changes or none.
func (s States) Check(count int, changed bool) error {
	if len(s) != count {
		return fmt.Errorf("%d states ran, and not %d", len(s), count)
	}
	for key, state := range s {
		if !state.Result || len(state.Changes) > 0 != changed {
			return fmt.Errorf("%s: result %t with %d changes: %s", key, state.Result, len(state.Changes), state.Comment)
		}
	}
	return nil
}

// Until tries something until it succeeds, -timeout has passed, or a daemon has ended.
func (b *Bench) Until(pause time.Duration, attempt func() error) error {
	for deadline := time.Now().Add(b.Timeout); ; time.Sleep(pause) {
		err := attempt()
		if err == nil || b.unready != nil || time.Now().After(deadline) {
			return err
		}
		for _, p := range b.daemons {
			if gone := p.gone(); gone != nil {
				return errors.Join(gone, err)
			}
		}
	}
}
