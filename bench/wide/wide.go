//go:build linux

// Package wide times the features that the fleet suite leaves out, through the commands that users type.
package wide

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/natron-cm/natron/bench/rig"
)

// Suites lists this package's suites.
func Suites() []rig.Suite {
	return []rig.Suite{{Name: "wide", Title: "One host, at the usual size and at ten times it", Run: run}}
}

// A subject generates its own trees, and times some rows on them.
type subject struct {
	name    string // It starts each label, and is what -only chooses by.
	measure func(*host) error
	// served says that it is measured through a master too.
	served bool
}

func subjects() []subject {
	return []subject{
		{"Pillar", measurePillar, true}, {"Hiera", measureHiera, true}, {"Tree", measureTree, true}, {"Folder", measureFolder, true},
		{"Archive", measureArchive, false}, {"Edit", measureEdits, false}, {"Packages", measurePackages, false},
		{"Users", measureUsers, false}, {"Formulas", measureFormulas, false},
	}
}

// host is one subject at one size, in a scratch folder of its own.
type host struct {
	*rig.Bench
	subject
	factor int
	master *rig.Process // Nil if masterless.
}

func run(b *rig.Bench) error {
	var failures []error
	top, only := b.Dir, b.Only
	defer func() { b.Dir, b.Only = top, only }()
	for i, s := range subjects() {
		if b.Only = only; !b.Wants(s.name) {
			continue
		}
		b.Only = ""
		for _, factor := range []int{1, 10}[:b.Size(2, 1)] {
			b.Column = map[int]string{1: "Usual", 10: "Ten times"}[factor]
			// Nothing is removed between subjects, as ext4 makes files slowly just after that.
			b.Dir = fmt.Sprintf("%s/%d-%d", top, i, factor)
			h := &host{Bench: b, subject: s, factor: factor}
			h.Minion("local", rig.Settings{"id": "host", "file_roots": b.Roots("srv"), "pillar_roots": b.Roots("pillar")})
			failures = append(failures, s.measure(h))
			b.StopAll()
		}
	}
	return errors.Join(failures...)
}

// count scales a usual size.
func (h *host) count(usual int) int { return h.Size(usual*h.factor, 10) }

// eachWay measures masterless, and then through a new master if the subject asks for that.
func (h *host) eachWay(measure func()) (err error) {
	if measure(); !h.served {
		return nil
	}
	h.Master()
	h.Minion("host", nil)
	if h.master, err = h.StartMaster(); err != nil {
		return err
	}
	if _, err = h.Start("salt-minion", "host"); err == nil {
		err = h.Until(20*time.Millisecond, func() error {
			_, err := rig.Job(h.Bench, []string{"host"}, rig.Is(true), "-t", "1", "host", "test.ping")
			return err
		})
	}
	if err == nil {
		measure()
	}
	return err
}

func (h *host) label(row string) string {
	if h.master != nil {
		row += ", through a master"
	}
	return h.name + ": " + row
}

// time is for what can be repeated.
func (h *host) time(row string, once rig.Sample) { h.TimeSlow(h.label(row), once) }

// timeOnce is for what cannot.
func (h *host) timeOnce(row string, once rig.Sample) {
	defer func(runs int) { h.Runs = runs }(h.Runs)
	h.Runs = 1
	h.time(row, once)
}

// out names a path in the folder that states write to, which is the grain bench_root.
func (h *host) out(name string) string {
	if h.master != nil {
		return h.Path("host/out", name)
	}
	return h.Path("local/out", name)
}

func call[T any](h *host, check func(T) error, words ...string) rig.Sample {
	return func() (time.Duration, error) {
		if h.master != nil {
			return rig.Job(h.Bench, []string{"host"}, func(_ string, got T) error { return check(got) }, append([]string{"host"}, words...)...)
		}
		printed, took, err := rig.JSON[map[string]T](h.Bench, "salt-call", "local", append([]string{"--local"}, words...)...)
		if err != nil {
			return 0, err
		}
		return took, check(printed["local"])
	}
}

// apply wants so many states, all with changes or none, and then the checks to pass.
func (h *host) apply(sls string, states int, changed bool, checks ...func() error) rig.Sample {
	return call(h, func(ran rig.States) error {
		err := ran.Check(states, changed)
		for _, check := range checks {
			err = errors.Join(err, check())
		}
		return err
	}, "state.apply", sls)
}

// twice times a state that has work to do, and then none.
func (h *host) twice(row, sls string, checks ...func() error) {
	h.timeOnce(row, h.apply(sls, 1, true, checks...))
	h.time(row+", nothing to change", h.apply(sls, 1, false, checks...))
}

// state writes an SLS file with one state, for a path in the folder that out names.
func (h *host) state(sls, path, body string) {
	h.Write("srv/"+sls+".sls", "{{ grains.bench_root }}/"+path+":\n  "+body+"\n")
}

func (h *host) holds(name, want string) func() error {
	return func() error {
		got, err := os.ReadFile(h.out(name))
		if err == nil && string(got) != want {
			err = fmt.Errorf("%s holds %.80q, and not %.80q", name, got, want)
		}
		return err
	}
}

func is[T comparable](want T) func(T) error {
	return func(got T) error { return rig.Is(want)("", got) }
}

// repeat writes a text for each number below count, which takes the place of each §.
func repeat(count int, text string) string {
	parts := strings.Split(text, "§")
	return string(slices.Concat(collect(count, func(i int) []byte { return []byte(strings.Join(parts, fmt.Sprint(i))) })...))
}

func collect[T any](count int, item func(i int) T) []T {
	items := make([]T, count)
	for i := range items {
		items[i] = item(i)
	}
	return items
}
