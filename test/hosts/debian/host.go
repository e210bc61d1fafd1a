//go:build hosts && linux

package debian

import (
	"crypto/rand"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

// Host is a booted Debian system. The programs natron and natron-minion are on its PATH.
type Host struct {
	// Ignore lists folders that change by themselves, such as a database server's, for Conform to pass over.
	Ignore []string

	t     testing.TB
	bin   string
	upper string // Holds every file that has changed since boot.
	pid   string // Of its init, as this machine sees it.
}

// With no systemd on this machine to make it a scope, nspawn is given control groups by hand.
const bootScript = `set -e; scratch=$1 layers=$2 bind=$3; shift 3
	for group; do mkdir "$group"; echo $$ >"$group/cgroup.procs"; done
	cd "$scratch"; mkdir upper work root
	mount -t overlay overlay -o "lowerdir=$layers,upperdir=$scratch/upper,workdir=$scratch/work,volatile" root
	mount -t tmpfs tmpfs /run
	exec >/dev/null systemd-nspawn --quiet --boot --directory=root --machine=host --register=no --keep-unit --private-network \
		--link-journal=no --console=passive --resolv-conf=off --timezone=off --bind-ro="$bind" systemd.show_status=no systemd.log_level=warning`

// Boot starts a host, which is thrown away when the test ends. Without root or the tools, the test is skipped.
func Boot(t testing.TB, image Image) *Host {
	t.Helper()
	Require(t)
	bin := binaries(t)
	h := BootFresh(t, image, bin, "/usr/local/bin")
	h.bin = bin
	h.Configure("")
	return h
}

// Require skips a test unless it can boot hosts.
func Require(t testing.TB) {
	t.Helper()
	if os.Geteuid() != 0 {
		t.Skip("booting a host needs root")
	}
	for _, program := range []string{"debootstrap", "systemd-nspawn", "nsenter", "ip"} {
		if _, err := exec.LookPath(program); err != nil {
			t.Skipf("booting a host needs %s", program)
		}
	}
}

// BootFresh starts a host that has nothing of Natron's, and can read a folder of this machine's at the path inside.
func BootFresh(t testing.TB, image Image, folder, inside string) *Host {
	t.Helper()
	Require(t)
	scratch := t.TempDir()
	h := &Host{t: t, upper: scratch + "/upper"}
	argv := slices.Concat([]string{"unshare", "--mount", "sh", "-c", bootScript, "sh", scratch, image.layers(t), folder + ":" + inside}, controlGroups(t))
	nspawn := start(t, argv...)
	Await(t, "the host to boot", func() bool {
		children, _ := os.ReadFile(fmt.Sprintf("/proc/%d/task/%[1]d/children", nspawn))
		h.pid = strings.TrimSpace(string(children))
		// Until it has become systemd, nspawn's child may still be in this machine's root.
		if name, _ := os.ReadFile("/proc/" + h.pid + "/comm"); h.pid == "" || string(name) != "systemd\n" {
			return false
		}
		state, _ := h.Try("systemctl is-system-running --wait")
		return state == "running" || state == "degraded"
	})
	t.Cleanup(func() { run(t, "kill", "-KILL", h.pid) }) // Nothing in it is worth a clean halt.
	h.Sh(`echo "127.0.0.1 localhost $(uname -n)" >/etc/hosts`)
	return h
}

func controlGroups(t testing.TB) (groups []string) {
	name := "natron-test-" + rand.Text()[:8]
	groups = []string{"/sys/fs/cgroup/" + name}
	if _, err := os.Stat("/sys/fs/cgroup/unified"); err == nil {
		groups = []string{"/sys/fs/cgroup/systemd/" + name, "/sys/fs/cgroup/unified/" + name}
	}
	t.Cleanup(func() {
		for _, group := range groups {
			Await(t, "the host's processes to end", func() bool {
				_ = exec.Command("find", group, "-depth", "-type", "d", "-delete").Run() // The group's being gone is the test.
				_, err := os.Stat(group)
				return err != nil
			})
		}
	})
	return groups
}

// start runs a program until the test ends, and shows its output if the test fails.
func start(t testing.TB, argv ...string) (pid int) {
	t.Helper()
	var output strings.Builder
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &output, &output, time.Second
	must(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Signal(syscall.SIGTERM) // It may have ended already.
		if err := cmd.Wait(); t.Failed() && output.Len() > 0 {
			t.Logf("%s ended with %v:\n%s", argv[0], err, &output)
		}
	})
	return cmd.Process.Pid
}

// Await fails the test unless a condition comes to hold.
func Await(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// For returns the same host, reporting to a subtest.
func (h *Host) For(t testing.TB) *Host {
	sub := *h
	sub.t = t
	return &sub
}

func (h *Host) command(argv ...string) *exec.Cmd {
	cmd := exec.Command("nsenter", append([]string{"--target", h.pid, "--all", "--root", "--wd"}, argv...)...)
	cmd.Env = []string{"PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", "HOME=/root", "LANG=C.UTF-8", "AWS_EC2_METADATA_DISABLED=true"}
	cmd.WaitDelay = time.Second
	return cmd
}

// Try runs a shell script in the host, stopping at its first failure, and returns all its output, trimmed.
func (h *Host) Try(script string) (output string, succeeded bool) {
	out, err := h.command("sh", "-ec", script).CombinedOutput()
	return strings.TrimSpace(string(out)), err == nil
}

// Sh is Try for a script that must succeed.
func (h *Host) Sh(script string) string {
	h.t.Helper()
	out, succeeded := h.Try(script)
	if !succeeded {
		h.t.Fatalf("failed in the host: %s\n%s", script, out)
	}
	return out
}

// Expect checks what a script prints, whatever its commands exit with.
func (h *Host) Expect(script, want string) {
	h.t.Helper()
	if got, _ := h.Try("set +e; " + script); got != want {
		h.t.Errorf("%s\n got: %s\nwant: %s", script, got, want)
	}
}

// Write makes a file in the host, and its folders. One that starts with #! is executable.
func (h *Host) Write(path, text string) {
	h.t.Helper()
	mode := "644"
	if strings.HasPrefix(text, "#!") {
		mode = "755"
	}
	cmd := h.command("sh", "-ec", `mkdir -p "${1%/*}"; cat >"$1"; chmod "$2" "$1"`, "sh", path, mode)
	cmd.Stdin = strings.NewReader(text)
	if out, err := cmd.CombinedOutput(); err != nil {
		h.t.Fatalf("writing %s: %v: %s", path, err, out)
	}
}

// fingerprint changes whenever a file does, but for caches and logs, or a service starts or stops.
func (h *Host) fingerprint() []string {
	h.t.Helper()
	transient := []string{"/tmp", "/var/tmp", "/var/log", "/var/cache", "/var/lib/apt/lists", "/var/lib/systemd", "/root/.cache"}
	lines := strings.Split(h.Sh("systemctl show --property=Id,InvocationID --state=active '*.service' | paste -s | sed 's/\t\t/\\n/g' | sort"), "\n")
	must(h.t, filepath.WalkDir(h.upper, func(path string, entry fs.DirEntry, err error) error {
		name := strings.TrimPrefix(path, h.upper)
		if err != nil {
			return err
		} else if slices.Contains(transient, name) || slices.Contains(h.Ignore, name) {
			return fs.SkipDir
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		stat := info.Sys().(*syscall.Stat_t)
		if line := fmt.Sprintf("%s %v %d:%d", name, info.Mode(), stat.Uid, stat.Gid); !entry.IsDir() {
			lines = append(lines, fmt.Sprint(line, " ", stat.Ctim))
		} else if !slices.ContainsFunc(slices.Concat(transient, h.Ignore), func(t string) bool { return strings.HasPrefix(t, name+"/") }) {
			lines = append(lines, line)
		}
		return nil
	}))
	return lines
}
