//go:build linux

// Package rig owns what the suites have in common: a private network, scratch files,
// running and timing commands, and taking samples.
package rig

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/natron-cm/natron/bench/report"
)

// Options are the flags of the same names.
type Options struct {
	Bin, Salt string
	Only      string
	Minions   int
	Sizes     []int
	Runs      int
	Seed      uint64
	Timeout   time.Duration
	Tiny      bool
}

// Check makes the folders absolute, and says what is wrong with the options.
func (o *Options) Check() (err error) {
	if o.Minions < 1 || o.Runs < 1 || o.Timeout < time.Second {
		return errors.New("-minions and -runs must be at least 1, and -timeout at least 1s")
	}
	if len(o.Sizes) == 0 || slices.Min(o.Sizes) < 8 {
		return errors.New("each of -sizes must be at least 8")
	}
	if o.Bin, err = holding(o.Bin, "natron"); err == nil && o.Salt != "" {
		o.Salt, err = holding(o.Salt, "salt-call")
	}
	return err
}

func holding(folder, program string) (string, error) {
	if _, err := os.Stat(filepath.Join(folder, program)); err != nil {
		return "", err
	}
	return filepath.Abs(folder)
}

// Suite makes one table.
type Suite struct {
	Name, Title string
	// BesideSalt has Run called again with Salt's commands, if they were given.
	BesideSalt bool
	// Run measures. Its error is for a failure that leaves nothing more to measure.
	Run func(*Bench) error
}

// Measure runs a suite. The table has what could be measured, whatever the error.
func (s Suite) Measure(o Options, scratch string) (*report.Table, error) {
	table := &report.Table{Title: s.Title}
	products := []string{report.Natron}
	if s.BesideSalt && o.Salt != "" {
		products = append(products, report.Salt)
	}
	var failures []error
	for _, product := range products {
		b := &Bench{
			Options: o, IsSalt: product == report.Salt, Column: product, Dir: filepath.Join(scratch, s.Name),
			Random: rand.NewChaCha8([32]byte(fmt.Appendf(nil, "%32d", o.Seed))), table: table,
		}
		if err := errors.Join(b.run(s.Run), errors.Join(b.failures...)); err != nil {
			failures = append(failures, fmt.Errorf("%s, %s: %w", s.Name, product, err))
		}
	}
	return table, errors.Join(failures...)
}

// Bench is one run of a suite on one product. It is not safe for concurrent use.
type Bench struct {
	Options
	IsSalt bool
	Column string // Where figures go. A suite that is not BesideSalt may change it.
	Dir    string // Scratch, on the disk that $TMPDIR names. It is removed afterwards.
	Random *rand.ChaCha8

	table    *report.Table
	daemons  []*Process
	unready  error // The first failure to write a file.
	failures []error
}

func (b *Bench) run(suite func(*Bench) error) error {
	if err := os.Mkdir(b.Dir, 0o755); err != nil {
		return err
	}
	defer os.RemoveAll(b.Dir)
	defer b.StopAll()
	return suite(b)
}

// Size is full, or tiny under the flag of that name.
func (b *Bench) Size(full, tiny int) int {
	if b.Tiny {
		return tiny
	}
	return full
}

// Wants reports whether -only lets a row be measured, so that a suite can leave out its preparation.
func (b *Bench) Wants(label string) bool {
	return slices.ContainsFunc(strings.Split(b.Only, ","), func(word string) bool { return strings.Contains(label, word) })
}

// Sample does a thing once, and fails unless the outcome was right.
type Sample func() (time.Duration, error)

// Time records the median of -runs samples, after one to warm up.
func (b *Bench) Time(label string, once Sample) { b.time(label, 1, b.Runs, once) }

// TimeSlow records the median of half as many samples, with none to warm up.
func (b *Bench) TimeSlow(label string, once Sample) { b.time(label, 0, (b.Runs+1)/2, once) }

func (b *Bench) time(label string, warmUps, count int, once Sample) {
	if b.Wants(label) {
		b.Settle()
		median, err := Median(warmUps, count, once)
		b.Record(label, report.Seconds, median.Seconds(), err)
	}
}

// Median takes count samples after some that it ignores.
func Median(warmUps, count int, once Sample) (time.Duration, error) {
	samples := make([]time.Duration, warmUps+count)
	for i := range samples {
		var err error
		if samples[i], err = once(); err != nil {
			return 0, err
		}
	}
	return Middle(samples[warmUps:]), nil
}

// Middle is the median of some figures.
func Middle[T time.Duration | float64](figures []T) T {
	sorted := slices.Sorted(slices.Values(figures))
	return (sorted[len(sorted)/2] + sorted[(len(sorted)-1)/2]) / 2
}

// Record puts a figure in the table, or that it failed. A failure does not stop later rows.
func (b *Bench) Record(label string, unit report.Unit, figure float64, err error) {
	said := unit.Format(figure)
	if err != nil {
		figure, said = math.NaN(), "failed"
		b.failures = append(b.failures, fmt.Errorf("%s: %.1500s", label, err.Error()))
	}
	fmt.Fprintf(os.Stderr, "%s: %s: %s\n", b.Column, label, said)
	b.table.Set(label, b.Column, unit, figure)
}
