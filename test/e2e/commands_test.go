//go:build unix

package e2e

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/kballard/go-shellquote"

	"github.com/natron-cm/natron/internal/call/calltest"
	"github.com/natron-cm/natron/test/built"
	"github.com/natron-cm/natron/test/process"
)

// shell prepares a script that has the built programs on its PATH.
func shell(t *testing.T, dir, script string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), "sh", "-ec", script)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "PATH="+built.Program(".")+":"+os.Getenv("PATH"), "AWS_EC2_METADATA_DISABLED=true")
	return cmd
}

func succeed(t *testing.T, dir, script string) string {
	t.Helper()
	said, err := shell(t, dir, script).CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, said)
	}
	return string(said)
}

func need(t *testing.T, programs ...string) {
	t.Helper()
	for _, name := range programs {
		if _, err := exec.LookPath(name); err != nil {
			t.Skipf("this needs %s", name)
		}
	}
}

// configureFleet writes the settings of a master in a new folder, and of each minion in a folder there.
func configureFleet(t *testing.T, port int, ids ...string) (dir string) {
	dir = t.TempDir()
	files := map[string]string{"master": fmt.Sprintf("root_dir: %s\ninterface: 127.0.0.1\nret_port: %d\nauto_accept: true\n", dir, port)}
	for _, id := range ids {
		files[id+"/minion"] = fmt.Sprintf("root_dir: %q\nid: %q\nmaster: 127.0.0.1:%d\n", filepath.Join(dir, id), id, port)
	}
	calltest.WriteFiles(t, dir, files)
	return dir
}

func listen(t *testing.T) (listener net.Listener, port int) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	return listener, listener.Addr().(*net.TCPAddr).Port
}

// startMaster runs the master of configureFleet until the test ends, and returns once a script succeeds.
func startMaster(t *testing.T, dir, ready string) {
	master := shell(t, dir, "exec natron master -c .")
	master.Stderr = t.Output()
	if err := master.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = master.Wait() })
	for deadline := time.Now().Add(time.Minute); shell(t, dir, ready).Run() != nil; time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("%s still fails", ready)
		}
	}
}

func TestEveryCommandsHelpHasAnExampleWhoseFlagsExist(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"natron", "natron-minion"} {
		commands := strings.Fields(succeed(t, "", name+" __complete -c "+configureFleet(t, process.FreePort())+" ''"))
		if len(commands) < 5 {
			t.Fatalf("%s has only the commands %s", name, commands)
		}
		for _, command := range commands {
			_, examples, _ := strings.Cut(succeed(t, "", name+" "+command+" --help"), "Example")
			examples, _, _ = strings.Cut(examples, "\n\n")
			lines := regexp.MustCompile(`natron[^|<>)\n]*`).FindAllString(examples, -1)
			if !strings.Contains(strings.Join(lines, " "), command) {
				t.Errorf("the help of %s %s has no example of it", name, command)
			}
			for _, line := range lines {
				words, err := shellquote.Split(line)
				if err != nil {
					t.Fatalf("%s: %v", line, err)
				}
				succeed(t, "", shellquote.Join(append(words, "--help")...)) // An unknown flag is refused even so.
			}
		}
	}
}
