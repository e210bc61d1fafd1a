package command

import (
	"os"
	"strconv"
	"strings"
	"syscall"
)

// killTree kills the leader of a session, all in that session, and their descendants, even
// those that have made groups or sessions of their own. Each is stopped first, so none can fork away.
func killTree(leader int) error {
	doomed := map[int]bool{leader: true}
	_ = syscall.Kill(-leader, syscall.SIGSTOP)
	for grew := true; grew; {
		grew = false
		entries, _ := os.ReadDir("/proc")
		for _, entry := range entries {
			pid, err := strconv.Atoi(entry.Name())
			if err != nil || doomed[pid] {
				continue
			}
			if parent, session := ancestry(entry.Name()); doomed[parent] || doomed[session] {
				doomed[pid], grew = true, true
				_ = syscall.Kill(pid, syscall.SIGSTOP)
			}
		}
	}
	err := syscall.Kill(-leader, syscall.SIGKILL)
	delete(doomed, leader)
	for pid := range doomed {
		_ = syscall.Kill(pid, syscall.SIGKILL) // It may have gone with the group.
	}
	return err
}

// ancestry gives zeros for a process that has ended.
func ancestry(pid string) (parent, session int) {
	stat, _ := os.ReadFile("/proc/" + pid + "/stat")
	// After the program's name, which may hold anything: state, parent, group, session.
	if fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:])); len(fields) > 3 {
		parent, _ = strconv.Atoi(fields[1])
		session, _ = strconv.Atoi(fields[3])
	}
	return parent, session
}
