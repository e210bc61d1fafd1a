//go:build linux

// Package scale measures one real master under a simulated fleet of thousands, and under a long history of jobs.
package scale

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/natron-cm/natron/bench/fleet"
	"github.com/natron-cm/natron/bench/floor"
	"github.com/natron-cm/natron/bench/report"
	"github.com/natron-cm/natron/bench/rig"
)

// Suites lists this package's suites.
func Suites() []rig.Suite {
	return []rig.Suite{
		{Name: "scale", Title: "One master and a simulated fleet", Run: eachSize},
		{Name: "history", Title: "A long history of jobs", Run: longHistory},
	}
}

// homes is the scratch folder of the minions' homes. It is in memory, as real minions do not share a disk.
const homes = "minions"

type simulated struct {
	*rig.Bench
	minions []string
	pillar  *fleet.Pillar
	master  *rig.Process
	idle    float64 // The share of a core that the master uses with nothing to do, if that was measured.
}

func eachSize(b *rig.Bench) error {
	sizes := b.Sizes
	if b.Tiny {
		sizes = []int{8}
	}
	for _, size := range sizes {
		b.Column = report.Count(size) + " minions"
		if err := (&simulated{Bench: b}).run(size); err != nil {
			return fmt.Errorf("%s: %w", b.Column, err)
		}
		for _, folder := range []string{"master", "pillar", "floor"} {
			if err := os.RemoveAll(b.Path(folder)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (f *simulated) run(size int) error {
	unmount, err := f.InMemory(homes)
	if err != nil {
		return err
	}
	defer unmount()
	defer f.StopAll()
	f.write(size)
	began := time.Now()
	if err := f.start(); err != nil {
		return err
	}
	f.Record("Start, and enrol all at once", report.Seconds, time.Since(began).Seconds(), nil)
	f.Settle()
	memory, err := f.master.Memory()
	f.Record("The master's memory, idle", report.Bytes, memory, err)
	f.idle = idleCPU(f.Bench, "The master's CPU, idle, of one core", f.master)
	if err := f.pings(); err != nil {
		return err
	}
	f.selections()
	if err := f.stateRuns(); err != nil {
		return err
	}
	return f.restart()
}

func (f *simulated) write(size int) {
	f.Master()
	for i := range size {
		id := fmt.Sprintf("m%06d", i)
		f.minions = append(f.minions, id)
		f.Minion(homes+"/"+id, rig.Settings{"grains": rig.Settings{
			"shared": f.Path(homes, "shared"), "role": []string{"web", "db"}[i%2], "rack": fmt.Sprint("r", i/4),
		}})
	}
	f.pillar = fleet.WritePillar(f.Bench, f.minions)
	f.Write("srv/top.sls", "base:\n  '*': [files]\n")
	f.Write("srv/files.sls", states)
	for i := range stateCount - 1 {
		f.Write(fmt.Sprint(homes, "/shared/file", i), fmt.Sprintln(f.pillar.Token, i))
	}
}

func (f *simulated) start() (err error) {
	if f.master, err = f.StartMaster(); err != nil {
		return err
	}
	for ids := range slices.Chunk(f.minions, perProcess) {
		var paths []string
		for _, id := range ids {
			paths = append(paths, f.Path(homes, id))
		}
		if _, err := f.StartRole(SimulatorRole, homes+"/from-"+ids[0], paths...); err != nil {
			return err
		}
	}
	return f.awaitAll()
}

// awaitAll returns once every minion has answered a ping.
func (f *simulated) awaitAll() error {
	return f.Until(20*time.Millisecond+time.Duration(len(f.minions))*50*time.Microsecond, func() error {
		_, err := f.listing("up", "salt-run", "manage.status")()
		if err == nil {
			_, err = f.ping()
		}
		return err
	})
}

// listing runs a command that must print every minion's name under a key.
func (f *simulated) listing(key, tool string, args ...string) rig.Sample {
	return func() (time.Duration, error) {
		listed, took, err := rig.JSON[map[string][]string](f.Bench, tool, "master", args...)
		if err == nil && !slices.Equal(listed[key], f.minions) {
			err = fmt.Errorf("%s lists %d of %d minions under %s", tool, len(listed[key]), len(f.minions), key)
		}
		return took, err
	}
}

func (f *simulated) ping() (time.Duration, error) {
	return rig.Job(f.Bench, f.minions, rig.Is(true), "*", "test.ping")
}

// costs collects samples of a command: its time, and the master's CPU time for each minion.
type costs struct{ wall, cpu []time.Duration }

func (f *simulated) take(c *costs, once rig.Sample) error {
	before := f.master.CPU()
	took, err := once()
	c.wall, c.cpu = append(c.wall, took), append(c.cpu, (f.master.CPU()-before)/time.Duration(len(f.minions)))
	return err
}

func (f *simulated) recordMedian(label string, samples []time.Duration) {
	f.Record(label, report.Seconds, rig.Middle(samples).Seconds(), nil)
}

// pings takes turns with the floor, so that both meet the same conditions.
func (f *simulated) pings() error {
	const label = "`test.ping`, all"
	if !f.Wants(label) {
		return nil
	}
	bare, err := floor.Start(f.Bench, len(f.minions), perProcess)
	if err != nil {
		return err
	}
	defer bare.Stop()
	f.Settle()
	var pings costs
	var requests, floors []time.Duration
	for range max(f.Runs, 5) { // These are cheap, and a ratio of two is noisy.
		figures, err := bare.Measure()
		if err = errors.Join(err, f.take(&pings, f.ping)); err != nil {
			return err
		}
		requests, floors = append(requests, figures.Requests), append(floors, figures.Requests+figures.Storing)
	}
	f.recordMedian("Bare NATS: a request to each", requests)
	f.recordMedian("The floor: that, and storing the answers", floors)
	f.recordMedian(label, pings.wall)
	f.Record(label+", over the floor", report.Times, rig.Middle(pings.wall).Seconds()/rig.Middle(floors).Seconds(), nil)
	f.recordMedian(label+": the master's CPU for each minion", pings.cpu)
	return nil
}

func (f *simulated) selections() {
	pingOnly := func(want []string, target ...string) rig.Sample {
		return func() (time.Duration, error) {
			return rig.Job(f.Bench, want, rig.Is(true), append(target, "test.ping")...)
		}
	}
	one := f.minions[4:5]
	f.Time("A ping of one, by name", pingOnly(one, one[0]))
	f.Time("A ping of one, by a compound target of six terms", pingOnly(one, "-C", `S@127.0.0.0/8 and G@kernel:Linux and ( G@role:web or L@x,y ) and P@rack:r1$ and not E@.*6$`))
	f.TimeSlow("A ping of one, by a pillar target", pingOnly(one, "-I", "secret:"+f.pillar.Secrets[one[0]]))
	f.Time("`salt-key -L`", f.listing("minions", "salt-key", "-L"))
	f.Time("`manage.status`", f.listing("up", "salt-run", "manage.status"))
}

func (f *simulated) stateRuns() error {
	const label = "`state.apply` of 100 states on all, nothing to change"
	if !f.Wants(label) {
		return nil
	}
	// The first run writes each host's secret, and fills its cache.
	if _, err := rig.Job(f.Bench, f.minions, func(id string, _ struct{}) error { return f.checkSecret(id) }, "*", "state.apply"); err != nil {
		return err
	}
	var runs costs
	for range (f.Runs + 1) / 2 {
		if err := f.take(&runs, func() (time.Duration, error) {
			return rig.Job(f.Bench, f.minions, func(_ string, ran rig.States) error { return ran.Check(stateCount, false) }, "*", "state.apply")
		}); err != nil {
			return err
		}
	}
	f.recordMedian(label+" (the minions' work too)", runs.wall)
	f.recordMedian(label+": the master's CPU for each minion", runs.cpu)
	if f.idle > 0 { // The minions share the cores, so more of them make the run longer, and each sends more keep-alives in it.
		kept := f.idle * rig.Middle(runs.wall).Seconds() / float64(len(f.minions))
		f.Record(label+": that, less what it uses when idle", report.Seconds, rig.Middle(runs.cpu).Seconds()-kept, nil)
	}
	return nil
}

// restart kills the master, which leaves its minions to find out by themselves.
func (f *simulated) restart() error {
	peak, err := f.master.Peak()
	if label := "From a restart of the master until all answer"; f.Wants(label) && err == nil {
		began := time.Now()
		f.master.Stop()
		if f.master, err = f.StartMaster(); err != nil {
			return err
		}
		err = f.awaitAll()
		f.Record(label, report.Seconds, time.Since(began).Seconds(), err)
		again, gone := f.master.Peak()
		peak, err = max(peak, again), cmp.Or(err, gone)
	}
	f.Record("The master's peak memory, over all of these", report.Bytes, peak, err)
	return nil
}

// idleCPU records what a daemon uses while nothing is asked of it, over a time that spans its keep-alives.
func idleCPU(b *rig.Bench, label string, daemon *rig.Process) (share float64) {
	if b.Wants(label) {
		span, before := time.Duration(b.Size(30_000, 20))*time.Millisecond, daemon.CPU()
		time.Sleep(span)
		share = (daemon.CPU() - before).Seconds() / span.Seconds()
		b.Record(label, report.Percent, share, nil)
	}
	return share
}
