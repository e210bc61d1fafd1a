//go:build linux

package rig

import (
	"bytes"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

type kin struct{ parent, session int }

// processes lists the live processes by id. In the private namespace they are few.
func processes() map[int]kin {
	table := map[int]kin{}
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		stat, _ := os.ReadFile("/proc/" + entry.Name() + "/stat")
		var k kin
		var state, group string
		if _, err := fmt.Sscan(string(stat[bytes.LastIndexByte(stat, ')')+1:]), &state, &k.parent, &group, &k.session); err == nil && state != "Z" {
			table[pid] = k
		}
	}
	return table
}

// family lists the processes in p's session, and their descendants.
func (p *Process) family(table map[int]kin) (pids []int) {
	for pid := range table {
		for ancestor := pid; ancestor > 1; ancestor = table[ancestor].parent {
			if table[ancestor].session == p.pid {
				pids = append(pids, pid)
				break
			}
		}
	}
	return pids
}

// CPU is the processor time that the family's live processes have used.
func (p *Process) CPU() time.Duration { return p.cpu(processes()) }

func (p *Process) cpu(table map[int]kin) (total time.Duration) {
	for _, pid := range p.family(table) {
		var used unix.Timespec
		// This is the clock that clock_getcpuclockid gives. /proc counts only hundredths of a second.
		if unix.ClockGettime(int32(^pid<<3|2), &used) == nil {
			total += time.Duration(used.Nano())
		}
	}
	return total
}

// Memory is the family's proportional set size in bytes.
func (p *Process) Memory() (float64, error) { return p.sum("smaps_rollup", "Pss") }

// Heap is the family's resident memory in bytes, less the pages of its programs.
func (p *Process) Heap() (float64, error) { return p.sum("status", "RssAnon") }

// Peak is the most resident memory that the family's live processes have had, in bytes.
func (p *Process) Peak() (float64, error) { return p.sum("status", "VmHWM") }

func (p *Process) sum(file, name string) (total float64, err error) {
	for _, pid := range p.family(processes()) {
		total += kibibytes(fmt.Sprintf("/proc/%d/%s", pid, file), name) * 1024
	}
	if err = p.gone(); err == nil && total == 0 {
		err = fmt.Errorf("/proc/%d/%s has no %s", p.pid, file, name)
	}
	return total, err
}

func kibibytes(path, name string) float64 {
	n, _ := strconv.ParseFloat(strings.TrimSuffix(field(path, name), " kB"), 64)
	return n
}

// field reads a line of the form "name: text".
func field(path, name string) string {
	text, _ := os.ReadFile(path)
	for line := range strings.Lines(string(text)) {
		if key, rest, _ := strings.Cut(line, ":"); strings.TrimSpace(key) == name {
			return strings.TrimSpace(rest)
		}
	}
	return ""
}

// Settle waits, for 20 turns at most, until the daemons use under a tenth of a core.
func (b *Bench) Settle() {
	turn := time.Duration(b.Size(500, 10)) * time.Millisecond
	for before, turns := -time.Hour, 0; len(b.daemons) > 0 && turns < 20; turns++ {
		var used time.Duration
		table := processes()
		for _, p := range b.daemons {
			used += p.cpu(table)
		}
		if (used - before).Abs() < turn/10 {
			return
		}
		before = used
		time.Sleep(turn)
	}
}

// Machine describes the hardware.
func Machine() string {
	return fmt.Sprintf("%d cores (%s), %.0f GiB of memory, %s.",
		runtime.NumCPU(), field("/proc/cpuinfo", "model name"), kibibytes("/proc/meminfo", "MemTotal")/(1<<20), runtime.Version())
}
