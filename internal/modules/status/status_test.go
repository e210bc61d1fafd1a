package status

import (
	"fmt"
	"os/exec"
	"runtime"
	"strconv"
	"testing"
	"time"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/call/calltest"
	"github.com/natron-cm/natron/internal/host/command/commandtest"
	"github.com/natron-cm/natron/internal/value"
)

func TestDFLinesWithSpacesAndAppendedInodes(t *testing.T) {
	got := parseDF("Filesystem 1024-blocks Used Available Capacity Mounted on\n//nas/my share 100 40 60 40% /mnt/my 5% disk\nproc 0 0 0 - /proc\n", false)
	got = append(got, parseDF("/dev/ada0p2 100 40 60 40% 3 7 30% /\n", true)...)
	if want := "[{//nas/my share /mnt/my 5% disk [100 40 60 40%]} {proc /proc [0 0 0 -]} {/dev/ada0p2 / [10 3 7 30%]}]"; fmt.Sprint(got) != want {
		t.Errorf("got %v", got)
	}
}

func TestFiguresOfThisHost(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("needs /proc")
	}
	s := calltest.New(t, nil, Functions())
	for function, path := range map[string]string{
		"status.uptime": "since_t", "status.meminfo": "MemTotal:value", "status.diskusage": "/:total", "status.procs": "1:cmd",
		"disk.usage": "/:1K-blocks", "disk.percent": "/", "disk.inodeusage": "/:inodes",
		"status.cpustats": "cpu:idle", "status.vmstats": "pgfault", "status.netdev": "lo:iface", "ps.virtual_memory": "available",
	} {
		result, err := s.Invoke(t.Context(), call.Request{Function: function})
		if v, _ := value.Traverse(result.Value, path, ":"); err != nil || !value.Truthy(v) {
			t.Errorf("%s has no %s: %v", function, path, err)
		}
	}
	calltest.Expect(t, s, "status.time y%Y => 'y"+strconv.Itoa(time.Now().Year())+"'\ndisk.percent /no/such => ERROR not a mount point")
}

func TestAProcessIsFoundAndSignalled(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs sleep")
	}
	mark := fmt.Sprintf("600.%d", time.Now().UnixNano())
	child := exec.CommandContext(t.Context(), "sleep", mark)
	if err := child.Start(); err != nil {
		t.Fatal(err)
	}
	s := calltest.New(t, nil, Functions())
	calltest.Expect(t, s, fmt.Sprintf(`
		ps.pgrep '%[1]s' => None
		ps.pgrep '%[1]s' full=True => [%[2]d]
		status.pid sleep.%[1]s => '%[2]d'
		ps.kill_pid %[2]d => True`, mark, child.Process.Pid))
	if err := child.Wait(); err == nil || err.Error() != "signal: terminated" {
		t.Errorf("the process ended with %v", err)
	}
	calltest.Expect(t, s, "ps.pkill '"+mark+"' full=True => None")
}

func TestDevicesAndSessionsAreReadFromTheirTools(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("its paths have drives")
	}
	setup := calltest.New(t, nil, Functions()).Setup
	setup.Runner = commandtest.Expect(t,
		commandtest.Exchange{Command: "blkid -o export", Stdout: "DEVNAME=/dev/sda1\nLABEL=my\\ disk\n\nDEVNAME=/dev/sdb\nTYPE=xfs\n"},
		commandtest.Exchange{Command: "blkid -o export -t TYPE=zfs", Code: 2},
		commandtest.Exchange{Command: "df -P -k /srv", Stdout: "/dev/sda1 100 30 60 34% /\n"},
		commandtest.Exchange{Command: "w", Stdout: " 10:00 up 1 day, 1 user\nUSER TTY LOGIN@ IDLE WHAT\nann pts/0 09:00 5:00 vi notes\n"},
		commandtest.Exchange{Command: "ps auxww", Stdout: "USER PID COMMAND\nroot 0 nginx\n"})
	calltest.Expect(t, call.NewScope(setup), `
		disk.blkid => {'/dev/sda1': {'LABEL': 'my disk'}, '/dev/sdb': {'TYPE': 'xfs'}}
		disk.blkid token=TYPE=zfs => {}
		disk.blkid device=-g => ERROR not an absolute path
		ps.disk_usage /srv => {'total': 102400, 'used': 30720, 'free': 61440, 'percent': 33.3}
		status.w => [{'user': 'ann', 'tty': 'pts/0', 'login': '09:00', 'idle': '5:00', 'what': 'vi notes'}]
		ps.psaux ng.nx => ['ng.nx', ['root 0 nginx'], '1 occurence(s).']`)
}
