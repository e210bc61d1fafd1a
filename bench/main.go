//go:build linux

// Bench reproduces Natron's published figures, beside Salt's if it is given the folder of Salt's
// commands. It writes them as Markdown tables and a chart. `make bench` builds and runs it.
package main

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/natron-cm/natron/bench/fleet"
	"github.com/natron-cm/natron/bench/floor"
	"github.com/natron-cm/natron/bench/report"
	"github.com/natron-cm/natron/bench/rig"
	"github.com/natron-cm/natron/bench/scale"
	"github.com/natron-cm/natron/bench/wide"
)

func suites() []rig.Suite {
	return slices.Concat([]rig.Suite{fleet.Suite()}, scale.Suites(), wide.Suites())
}

// roles are the daemons that this program can be, for rig's StartRole.
func roles() map[string]func(args []string) error {
	return map[string]func([]string) error{scale.SimulatorRole: scale.Simulate, floor.ServerRole: floor.Serve, floor.ClientsRole: floor.Answer}
}

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run() error {
	if len(os.Args) > 1 && roles()[os.Args[1]] != nil {
		return roles()[os.Args[1]](os.Args[2:])
	}
	o := rig.Options{Sizes: []int{100, 1000, 10_000}}
	flag.Func("sizes", "`numbers` of minions in the scale suite, separated by commas (default 100,1000,10000)", func(list string) error {
		return json.Unmarshal([]byte("["+list+"]"), &o.Sizes)
	})
	flag.StringVar(&o.Bin, "bin", "bin", "the `folder` that make build wrote to")
	flag.StringVar(&o.Salt, "salt", "", "the `folder` of Salt's commands, to measure them too")
	flag.StringVar(&o.Only, "only", "", "measure only the rows whose names hold one of these `words`, separated by commas")
	flag.IntVar(&o.Minions, "minions", 20, "minions in the fleet suite")
	flag.IntVar(&o.Runs, "runs", 5, "samples of each row; slow rows take half as many")
	flag.Uint64Var(&o.Seed, "seed", 1, "seed of the generated files")
	flag.DurationVar(&o.Timeout, "timeout", 10*time.Minute, "limit on any one command")
	flag.BoolVar(&o.Tiny, "tiny", false, "use the smallest sizes, to see that the suites work")
	names := flag.String("suites", "", "run only these `suites`, separated by commas: "+strings.Join(namesOf(suites()), ", "))
	out := flag.String("out", "dist/bench", "the `folder` for SUITE.md and SUITE.svg")
	flag.Parse()
	if flag.NArg() > 0 {
		return fmt.Errorf("unexpected argument %q", flag.Arg(0))
	}
	chosen, err := choose(*names)
	if err = errors.Join(err, o.Check()); err != nil {
		return err
	}
	return rig.Isolated(func(scratch string) error {
		fmt.Printf("%s\n\n", rig.Machine())
		var failures []error
		for _, suite := range chosen {
			table, err := suite.Measure(o, scratch)
			failures = append(failures, err, publish(table, filepath.Join(*out, suite.Name)))
		}
		return errors.Join(failures...)
	})
}

func namesOf(all []rig.Suite) (names []string) {
	for _, suite := range all {
		names = append(names, suite.Name)
	}
	return names
}

func choose(names string) (chosen []rig.Suite, err error) {
	all := suites()
	if names == "" {
		return all, nil
	}
	for name := range strings.SplitSeq(names, ",") {
		i := slices.Index(namesOf(all), name)
		if i < 0 {
			return nil, fmt.Errorf("there is no suite %q; there are %s", name, strings.Join(namesOf(all), ", "))
		}
		chosen = append(chosen, all[i])
	}
	return chosen, nil
}

func publish(table *report.Table, stem string) error {
	if len(table.Rows) == 0 {
		return nil
	}
	text := table.Markdown()
	fmt.Println(text)
	err := errors.Join(os.MkdirAll(filepath.Dir(stem), 0o755), os.WriteFile(stem+".md", []byte(text), 0o644))
	if chart := table.Chart(); err == nil && chart != "" {
		err = os.WriteFile(stem+".svg", []byte(chart), 0o644)
	}
	return err
}
