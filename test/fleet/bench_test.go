//go:build linux

package fleet

import (
	"fmt"
	"os"
	"testing"
)

// anonymousMiB is a process's resident memory, less its program's pages.
func (d *daemon) anonymousMiB() float64 {
	data, err := os.ReadFile(fmt.Sprintf("/proc/%d/statm", d.Cmd.Process.Pid))
	must(d.t, err)
	var size, resident, shared int
	_, err = fmt.Sscan(string(data), &size, &resident, &shared)
	must(d.t, err)
	return float64((resident-shared)*os.Getpagesize()) / (1 << 20)
}

// BenchmarkJob also reports the daemons' memory, which must not grow with -benchtime.
func BenchmarkJob(b *testing.B) {
	f := startFleet(b, "", "a")
	f.writeSecrets()
	f.write("srv/one.sls", "one: test.nop")
	for _, job := range [][]string{{"test.ping"}, {"state.apply", "one"}} {
		b.Run(job[0], func(b *testing.B) {
			for b.Loop() {
				if got := f.exec("a", job...)["a"]; got.Result.Value == nil || got.Result.Retcode != 0 {
					b.Fatal(describe(got))
				}
			}
			b.ReportMetric(f.master.anonymousMiB(), "master-MiB")
			b.ReportMetric(f.minions["a"].anonymousMiB(), "minion-MiB")
		})
	}
}
