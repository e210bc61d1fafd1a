//go:build hosts && linux

package packages

import (
	"debug/elf"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/natron-cm/natron/internal/version"
	"github.com/natron-cm/natron/test/hosts/debian"
)

func TestBothKindsOfBuildRunTheDemoAsAnOrdinaryUser(t *testing.T) {
	t.Parallel()
	h := boot(t, debian.Image{})
	source, err := filepath.Abs(checkout)
	if err != nil {
		t.Fatal(err)
	}
	// With -trimpath the clone shares the checkout's compiled packages. It is gone before its program runs.
	install := exec.Command("sh", "-ec", `git clone -q --depth 1 "file://$1" "$2"; git -C "$2" rev-parse HEAD
		go install -C "$2" -trimpath -buildvcs=auto ./cmd/natron >&2; rm -rf "$2"`, "sh", source, t.TempDir()+"/clone")
	install.Env, install.Stderr = append(os.Environ(), "GOBIN="+shared+"/installed"), t.Output()
	commit, err := install.Output()
	if err != nil {
		t.Fatal(err)
	}
	h.Sh("useradd --create-home ann")
	for _, folder := range []string{"dist/" + target, "installed"} {
		asAnn := "runuser -l ann -c 'cp /mnt/" + folder + "/natron . && ./natron version && ./natron demo && ls -A /tmp | grep -c natron'"
		expectWords(t, h, asAnn, "natron "+version.Number()+" (commit ", "web1: amber-fox", "nothing is left behind", "--keep\n0")
	}
	expectWords(t, h, "/mnt/installed/natron version", string(commit[:12]))
	expectWords(t, h, "/mnt/next/"+target+"/natron-minion version", "natron-minion "+next+" (")
}

func TestProgramsAreStaticAndEveryFileHasItsChecksum(t *testing.T) {
	t.Parallel()
	h := boot(t, debian.Image{})
	h.Expect("cd /mnt/dist; sha256sum -c SHA256SUMS | grep -c OK; find * -type f ! -name SHA256SUMS | wc -l", "9\n9")
	for name := range strings.FieldsSeq(h.Sh("ls /mnt/dist/" + target)) {
		program, err := elf.Open(filepath.Join(shared, "dist", target, name))
		if err != nil {
			t.Fatal(err)
		}
		if program.Section(".interp") != nil {
			t.Errorf("%s needs a dynamic linker", name)
		}
		_ = program.Close()
	}
}

// There is no FreeBSD to boot, so this holds only that the command lines in the scripts start the daemons.
func TestRCScriptsStartTheDaemons(t *testing.T) {
	t.Parallel()
	h := boot(t, debian.Image{})
	h.Write("/etc/rc.subr", "load_rc_config() { :; }\nrun_rc_command() { $command $command_args; }\n")
	h.Write("/etc/natron/master", "user: natron\nauto_accept: true\n")
	h.Write("/etc/natron/minion", "id: one\nmaster: 127.0.0.1\n")
	h.Sh("cp /mnt/dist/" + target + "/* /usr/local/bin; useradd --system natron; /mnt/freebsd/natron_master start; /mnt/freebsd/natron_minion start")
	await(t, h, "natron one test.ping")
	h.Expect("for role in master minion; do ps -o user= -p $(cat /var/run/natron-$role.pid); done", "natron\nroot")
}
