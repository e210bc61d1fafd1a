//go:build linux

// Package fleet times a master and its minions through Salt's command line, so that Natron and Salt
// do the same work. A sample counts only if the answers and the files on disk are right.
package fleet

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strconv"
	"time"

	"golang.org/x/sys/unix"

	"github.com/natron-cm/natron/bench/report"
	"github.com/natron-cm/natron/bench/rig"
)

// Suite is the fleet suite.
func Suite() rig.Suite {
	return rig.Suite{Name: "fleet", Title: "A master and its minions", BesideSalt: true, Run: run}
}

type fleet struct {
	*rig.Bench
	minions    []string
	masterless map[string]int // The number of states of each masterless home.
	pillar     *Pillar
	applied    map[string]tree // What each minion holds; nil before the first run.
	master     *rig.Process
	daemons    []*rig.Process
}

func run(b *rig.Bench) error {
	f := &fleet{Bench: b, masterless: map[string]int{"local_small": 10, "local_large": b.Size(2000, 20)}}
	b.Master()
	for i := range b.Size(b.Minions, 2) {
		f.minions = append(f.minions, fmt.Sprintf("m%03d", i))
		b.Minion(f.minions[i], nil)
	}
	for home := range f.masterless {
		b.Minion(home, rig.Settings{"file_roots": b.Roots("srv"), "pillar_roots": map[string][]string{"base": {}}})
	}
	f.pillar = WritePillar(b, f.minions)
	f.writeStates()

	began := time.Now()
	if err := f.start(); err != nil {
		return err
	}
	b.Record("Start the master and minions, with new keys", report.Seconds, time.Since(began).Seconds(), nil)
	b.Time("`test.ping`, one minion", func() (time.Duration, error) {
		return rig.Job(b, f.minions[:1], rig.Is(true), f.minions[0], "test.ping")
	})
	b.Time("`test.ping`, all", onAll(f, rig.Is(true), "test.ping"))
	b.Time("`cmd.run 'echo hi'`, all", onAll(f, rig.Is("hi"), "cmd.run", "echo hi"))
	b.Time("`grains.items`, all", onAll(f, f.checkGrains, "grains.items"))
	b.Time("`pillar.items`, all", onAll(f, f.pillar.check, "pillar.items", "unmask=True"))
	b.TimeSlow("`state.apply` of 100 states on all, every file new", f.applyFirst)
	b.TimeSlow("`state.apply` of 100 states on all, nothing to change", f.applyAgain)
	b.TimeSlow("A new 100 MB file, one minion", f.sendBigFile)
	f.weigh("A minion's memory", f.daemons...)
	f.weigh("The master's memory", f.master)
	b.Time("Masterless, 10 unchanged states", f.applyLocally("local_small"))
	b.TimeSlow("Masterless, 2,000 unchanged states", f.applyLocally("local_large"))
	return nil
}

func onAll[T any](f *fleet, check func(string, T) error, call ...string) rig.Sample {
	return func() (time.Duration, error) {
		return rig.Job(f.Bench, f.minions, check, append([]string{"*"}, call...)...)
	}
}

func (f *fleet) start() (err error) {
	if f.master, err = f.StartMaster(); err != nil {
		return err
	}
	for _, minion := range f.minions {
		daemon, err := f.Start("salt-minion", minion)
		if err != nil {
			return err
		}
		f.daemons = append(f.daemons, daemon)
	}
	await := func(target string, want []string, seconds int) error {
		return f.Until(20*time.Millisecond, func() error {
			_, err := rig.Job(f.Bench, want, rig.Is(true), "-t", strconv.Itoa(seconds), target, "test.ping")
			return err
		})
	}
	last := f.minions[len(f.minions)-1:]
	if err := await(last[0], last, 1); err != nil { // One alone is cheap to ask while the rest start.
		return err
	}
	return await("*", f.minions, 1+len(f.minions)/10)
}

type grains struct {
	ID, Kernel, KernelRelease, OS string
	Root                          string `json:"bench_root"`
	Cores                         int    `json:"num_cpus"`
}

func (f *fleet) checkGrains(minion string, got grains) error {
	var system unix.Utsname
	if err := unix.Uname(&system); err != nil {
		return err
	}
	want := grains{minion, "Linux", unix.ByteSliceToString(system.Release[:]), got.OS, f.Path(minion, "out"), got.Cores}
	if got != want || got.OS == "" || got.Cores == 0 {
		return fmt.Errorf("its grains are wrong: %+v", got)
	}
	return nil
}

func (f *fleet) applyFirst() (time.Duration, error) {
	f.applied = f.release()
	for _, minion := range f.minions {
		if err := os.RemoveAll(f.Path(minion, "out")); err != nil {
			return 0, err
		}
	}
	return f.apply(true)
}

func (f *fleet) applyAgain() (time.Duration, error) {
	if f.applied == nil {
		if _, err := f.applyFirst(); err != nil {
			return 0, err
		}
	}
	return f.apply(false)
}

func (f *fleet) apply(changes bool) (time.Duration, error) {
	return onAll(f, func(minion string, ran rig.States) error {
		return errors.Join(ran.Check(stateCount, changes), f.applied[minion].check(f.Path(minion, "out")))
	}, "state.apply")()
}

func (f *fleet) sendBigFile() (time.Duration, error) {
	data, copied := make([]byte, f.Size(100e6, 1e6)), f.Path(f.minions[0], "out.big")
	_, _ = f.Random.Read(data) // It never fails.
	if err := errors.Join(os.WriteFile(f.Path("srv/big.bin"), data, 0o644), os.RemoveAll(copied)); err != nil {
		return 0, err
	}
	return rig.Job(f.Bench, f.minions[:1], func(_ string, ran rig.States) error {
		got, err := os.ReadFile(copied)
		if err == nil && !bytes.Equal(got, data) {
			err = fmt.Errorf("%s differs from its source", copied)
		}
		return errors.Join(ran.Check(1, true), err)
	}, f.minions[0], "state.apply", "big")
}

func (f *fleet) applyLocally(home string) rig.Sample {
	count, want := f.masterless[home], tree{}
	for i := range count - 1 {
		want[fmt.Sprint("f", i)] = file{fmt.Sprintln(f.pillar.Token, i), 0o644}
	}
	apply := func(changes bool) (time.Duration, error) {
		ran, took, err := rig.JSON[map[string]rig.States](f.Bench, "salt-call", home, "--local", "state.apply", home)
		if err != nil {
			return 0, err
		}
		return took, errors.Join(ran["local"].Check(count, changes), want.check(f.Path(home, "out")))
	}
	return func() (time.Duration, error) {
		if _, err := os.Stat(f.Path(home, "out")); err != nil {
			if _, err := apply(true); err != nil {
				return 0, err
			}
		}
		return apply(false)
	}
}

// weigh records the median of some idle daemons' memory.
func (f *fleet) weigh(label string, daemons ...*rig.Process) {
	if !f.Wants(label) {
		return
	}
	f.Settle()
	sizes, failures := make([]float64, len(daemons)), make([]error, len(daemons))
	for i, daemon := range daemons {
		sizes[i], failures[i] = daemon.Memory()
	}
	f.Record(label, report.Bytes, rig.Middle(sizes), errors.Join(failures...))
}
