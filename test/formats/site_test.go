//go:build unix

package formats

import (
	"archive/zip"
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/natron-cm/natron/test/built"
	"github.com/natron-cm/natron/test/process"
)

func TestMain(m *testing.M) { built.Main(m) }

// A machine's pki_dir and cachedir, below its root_dir.
const (
	pkiDir   = "/var/pki/"
	cacheDir = "/var/cache/"
)

// site is a folder with a fixture in it: the trees, and a folder for each machine that is its root_dir and its configuration.
type site struct {
	t   *testing.T
	dir string
}

// eachFixture runs a test on a fresh copy of every fixture.
func eachFixture(t *testing.T, test func(site)) {
	t.Parallel()
	archives, err := filepath.Glob("testdata/*.zip")
	if err != nil || len(archives) == 0 {
		t.Fatal("there is no fixture: ", err)
	}
	for _, path := range archives {
		t.Run(filepath.Base(path), func(t *testing.T) {
			s := site{t, t.TempDir()}
			archive, err := zip.OpenReader(path)
			s.must(err)
			defer archive.Close()
			s.copy(".", archive)
			test(s)
		})
	}
}

// copy makes every file private, as the daemons do.
func (s site) copy(to string, from fs.FS) {
	s.must(os.CopyFS(s.path(to), from))
	s.must(filepath.Walk(s.path(to), func(path string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		}
		return os.Chmod(path, info.Mode()&0o700)
	}))
}

func (s site) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s site) path(name string) string { return filepath.Join(s.dir, name) }

func (s site) read(name string) string {
	s.t.Helper()
	data, err := os.ReadFile(s.path(name))
	s.must(err)
	return string(data)
}

func (s site) write(name, text string) {
	s.must(os.MkdirAll(filepath.Dir(s.path(name)), 0o700))
	s.must(os.WriteFile(s.path(name), []byte(text), 0o600))
}

// find gives the names that match a pattern, of which there must be some.
func (s site) find(pattern string) []string {
	s.t.Helper()
	names, err := fs.Glob(os.DirFS(s.dir), pattern)
	if s.must(err); len(names) == 0 {
		s.t.Fatal("there is no ", pattern)
	}
	return names
}

// placement is the file of a machine's ports and paths, which no fixture keeps.
const placement = "placement.conf"

// machine is a master or a minion.
type machine struct {
	site
	*process.Daemon
	name, role string
	port       int
}

func (s site) machine(name, role string, port int, settings string) *machine {
	s.write(name+"/"+role+".d/"+placement, fmt.Sprintf("root_dir: %s\npki_dir: %s\ncachedir: %s\n%s", s.path(name), pkiDir, cacheDir, settings))
	return &machine{s, process.New(s.t, filepath.Join(s.t.TempDir(), name+".log")), name, role, port}
}

func (s site) master(name, settings string) *machine {
	port := process.FreePort()
	return s.machine(name, "master", port, fmt.Sprintf("interface: 127.0.0.1\nret_port: %d\nfile_roots: {base: [%s]}\npillar_roots: {base: [%s]}\n%s",
		port, s.path("srv"), s.path("pillar"), settings))
}

func (s site) minion(id string, master *machine) *machine {
	return s.machine(id, "minion", 0, fmt.Sprintf("id: %s\nmaster: 127.0.0.1\nmaster_port: %d\nacceptance_wait_time: 1\nfile_roots: {base: [%s]}\n", id, master.port, s.path("srv")))
}

func (s site) cluster() (masters []*machine) {
	ports := []any{process.FreePort(), process.FreePort(), process.FreePort()}
	peers := fmt.Sprintf("cluster_peers: ['127.0.0.1:%d', '127.0.0.1:%d', '127.0.0.1:%d']", ports...)
	for i, name := range []string{"m1", "m2", "m3"} {
		masters = append(masters, s.master(name, fmt.Sprintf("%s\ncluster_member: %s\ncluster_pool_port: %d\n", peers, name, ports[i])))
	}
	return masters
}

// command has an environment of its own, as some of that is stored in grains.
func (m *machine) command(ctx context.Context, verb string, words ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, built.Program("natron"), append([]string{verb, "-c", m.path(m.name)}, words...)...)
	cmd.Dir, cmd.Env = m.dir, []string{"PATH=/usr/bin:/bin", "AWS_EC2_METADATA_DISABLED=true"}
	return cmd
}

func (m *machine) start() *machine {
	m.Start(m.command(context.Background(), m.role))
	return m
}

// try runs a natron command with the machine's configuration. Its output is trimmed, and its error has all that it said.
func (m *machine) try(verb string, words ...string) (string, error) {
	ctx, cancel := context.WithTimeout(m.t.Context(), process.Patience)
	defer cancel()
	var complaints strings.Builder
	cmd := m.command(ctx, verb, words...)
	cmd.Stderr = &complaints
	said, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("natron %s %s on %s: %w\n%s%s", verb, words, m.name, err, said, &complaints)
	}
	return strings.TrimSpace(string(said)), err
}

func (m *machine) run(verb string, words ...string) string {
	m.t.Helper()
	said, err := m.try(verb, words...)
	m.must(err)
	return said
}

// says runs a command for its JSON, which it gives with no spaces.
func (m *machine) says(line string) (string, error) {
	words := append(strings.Fields(line), "--out=json")
	said, err := m.try(words[0], words[1:]...)
	return strings.Join(strings.Fields(said), ""), err
}

// want runs a command whose JSON must have each of the parts in it.
func (m *machine) want(line string, parts ...string) {
	m.t.Helper()
	said, err := m.says(line)
	for _, part := range parts {
		if !strings.Contains(said, part) {
			m.t.Errorf("%s: got %s (%v), want %s in it", line, said, err, part)
		}
	}
}

func (m *machine) await(line, part string) {
	m.t.Helper()
	process.Eventually(m.t, line+" gives "+part, func() bool {
		said, _ := m.says(line)
		return strings.Contains(said, part)
	})
}
