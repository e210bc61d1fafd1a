package status

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/windows"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/call/calltest"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/test/windows/wintest"
)

func TestWindowsGivesItsFiguresOrSaysThatItHasNone(t *testing.T) {
	s := calltest.New(t, nil, Functions())
	for function, path := range map[string]string{
		"status.uptime": "", "status.meminfo": "VmallocTotal/value", "status.diskusage": "total", "disk.usage": `C:\/1K-blocks`,
		"ps.virtual_memory": "available", "ps.total_physical_memory": "", "ps.boot_time": "",
	} {
		result, err := s.Invoke(t.Context(), call.Request{Function: function})
		if path != "" {
			result.Value, _ = value.Traverse(result.Value, path, "/")
		}
		if _, isText := result.Value.(string); err != nil || isText || !value.Truthy(result.Value) {
			t.Errorf("%s: got %v, %v", function, result.Value, err)
		}
	}
	for _, function := range strings.Fields("status.loadavg status.cpuinfo status.cpustats status.vmstats status.diskstats status.netdev status.w disk.inodeusage disk.blkid") {
		calltest.Expect(t, s, function+" => ERROR not available on")
	}
}

func TestAWindowsProcessIsFoundAndKilled(t *testing.T) {
	s, mark := calltest.New(t, nil, Functions()), "метка-"+filepath.Base(filepath.Dir(t.TempDir()))
	program := filepath.Join(t.TempDir(), mark+".exe")
	data, err := os.ReadFile(os.Getenv("ComSpec"))
	if err != nil || os.WriteFile(program, data, 0o755) != nil {
		t.Fatal("cmd.exe cannot be copied")
	}
	child := exec.Command(program, "/k")
	if _, err := child.StdinPipe(); err != nil || child.Start() != nil {
		t.Fatal("cmd.exe does not start")
	}
	pid := value.Str(child.Process.Pid)
	calltest.Expect(t, s, "ps.pgrep "+mark+" full=True user=no-one => None\nps.pkill "+mark+" full=True user="+os.Getenv("USERNAME")+" => {'killed': ["+pid+"]}")
	if t.Failed() {
		_ = child.Process.Kill()
	}
	if child.Wait() == nil {
		t.Error("it ended by itself")
	}
	wintest.SkipUnderWine(t, "it gives a process's program, but not its arguments")
	all, _ := s.Invoke(t.Context(), call.Request{Function: "status.procs"})
	found, _ := all.Value.(*value.Map).Get(os.Getpid())
	if own, _ := found.(*value.Map); own.Text("cmd") != windows.UTF16PtrToString(windows.GetCommandLine()) {
		t.Errorf("this process is %s", value.Repr(own))
	}
}
