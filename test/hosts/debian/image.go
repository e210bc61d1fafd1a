//go:build hosts && linux

package debian

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
)

const (
	suite = "bookworm"
	// imageFormat changes whenever this file would build something else.
	imageFormat = 1
	// localMirror is where a host finds the packages that were downloaded for it.
	localMirror = "/srv/mirror"
)

// Image says what a host has beyond a minimal Debian with systemd.
type Image struct {
	Installed []string // Packages that are there at boot, with their services not yet started.
	Available []string // Packages that apt can install, with what they depend on.
}

// run runs a program on this machine.
func run(t testing.TB, argv ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", strings.Join(argv, " "), err, out, &stderr)
	}
	return string(out)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t testing.TB, path, text string, mode os.FileMode) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.WriteFile(path, []byte(text), mode))
}

// locked calls do with a path in the cache that no other test, in any process, is working on.
func locked(t testing.TB, name string, do func(path string)) string {
	t.Helper()
	cache, err := os.UserCacheDir()
	must(t, err)
	path := filepath.Join(cache, "natron-hosts", name)
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	lock, err := os.Create(path + ".lock")
	must(t, err)
	defer lock.Close()
	must(t, syscall.Flock(int(lock.Fd()), syscall.LOCK_EX))
	do(path)
	return path
}

// cached returns a folder that build has filled, now or in an earlier run.
func cached(t testing.TB, name string, build func(folder string)) string {
	t.Helper()
	return locked(t, fmt.Sprintf("%s-%d-%s", suite, imageFormat, name), func(path string) {
		if _, err := os.Stat(path); err == nil {
			return
		}
		partial := path + ".partial"
		must(t, os.RemoveAll(partial))
		must(t, os.Mkdir(partial, 0o755))
		build(partial)
		must(t, os.Rename(partial, path))
	})
}

func digest(v any) string { return fmt.Sprintf("%.6x", sha256.Sum256(fmt.Appendf(nil, "%q", v))) }

func mirror(t testing.TB) string {
	t.Helper()
	found := strings.Fields(run(t, "apt-get", "indextargets", "--no-release-info", "--format", "$(REPO_URI)", "Release: "+suite))
	if len(found) == 0 {
		t.Fatalf("this machine's apt sources have no mirror of Debian %s", suite)
	}
	return found[0]
}

// layers returns the image's folders as overlayfs takes them, the top one first.
func (i Image) layers(t testing.TB) string {
	t.Helper()
	base := cached(t, "base", func(root string) {
		// debootstrap mounts /proc in the root; a namespace keeps that from outliving it.
		run(t, "unshare", "--mount", "debootstrap", "--variant=minbase", "--include=systemd,systemd-sysv,dbus,procps", suite, root, mirror(t))
		run(t, "sh", "-c", `cd "$1" && rm -rf var/cache/apt/archives/*.deb var/lib/apt/lists/*_*`, "sh", root)
		write(t, root+"/etc/apt/sources.list", "deb [trusted=yes] file:"+localMirror+" ./\n", 0o644)
		write(t, root+localMirror+"/Packages", "", 0o644)
		write(t, root+"/etc/dpkg/dpkg.cfg.d/throwaway", "force-unsafe-io\n", 0o644)
		write(t, root+"/etc/apt/apt.conf.d/throwaway", "APT::Install-Recommends false;\n", 0o644)
	})
	if len(i.Installed)+len(i.Available) == 0 {
		return base
	}
	return cached(t, digest(i), func(layer string) {
		i.download(t, base, layer+localMirror)
		if len(i.Installed) > 0 {
			i.install(t, base, layer)
		}
	}) + ":" + base
}

// download makes an apt repository of the image's packages, with this machine's apt and its settings.
func (i Image) download(t testing.TB, base, repository string) {
	t.Helper()
	state := t.TempDir()
	must(t, os.MkdirAll(state+"/lists/partial", 0o755))
	must(t, os.MkdirAll(repository+"/partial", 0o755))
	write(t, state+"/sources.list", fmt.Sprintf("deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] %s %s main\n", mirror(t), suite), 0o644)
	apt := []string{"apt-get", "-qq", "-y", "--no-install-recommends"}
	for _, setting := range []string{
		"Dir::State=" + state, "Dir::State::status=" + base + "/var/lib/dpkg/status", "Dir::Cache=" + state, "Dir::Cache::archives=" + repository,
		"Dir::Etc::sourcelist=" + state + "/sources.list", "Dir::Etc::sourceparts=-", "APT::Sandbox::User=root", "Debug::NoLocking=true",
	} {
		apt = append(apt, "-o", setting)
	}
	run(t, slices.Concat(apt, []string{"update"})...)
	// One at a time, as packages that are only available may conflict.
	for _, names := range slices.Concat([][]string{i.Installed}, slices.Collect(slices.Chunk(i.Available, 1))) {
		run(t, slices.Concat(apt, []string{"--download-only", "install"}, names)...)
	}
	run(t, "sh", "-c", `cd "$1" && for f in *%*; do if [ -f "$f" ]; then mv "$f" "$(echo "$f" | tr % _)"; fi; done && `+IndexScript, "sh", repository)
}

// IndexScript is a shell command that makes the current folder, which holds .deb files, an apt repository.
const IndexScript = `for f in *.deb; do dpkg-deb -f "$f"; echo "Filename: ./$f"; echo "Size: $(stat -c %s "$f")"; ` +
	`echo "SHA256: $(sha256sum <"$f" | cut -c-64)"; echo; done >Packages`

func (i Image) install(t testing.TB, base, layer string) {
	t.Helper()
	const script = `set -e; base=$1 layer=$2; shift 2
		mkdir -p "$layer.work" "$layer.root"
		mount -t overlay overlay -o "lowerdir=$base,upperdir=$layer,workdir=$layer.work" "$layer.root"
		cd "$layer.root"; mount -t proc proc proc
		printf '#!/bin/sh\nexit 101\n' >usr/sbin/policy-rc.d; chmod +x usr/sbin/policy-rc.d
		chroot . apt-get -qq update
		DEBIAN_FRONTEND=noninteractive chroot . apt-get -qq -y install "$@"
		rm usr/sbin/policy-rc.d`
	run(t, append([]string{"unshare", "--mount", "--net", "--pid", "--fork", "sh", "-c", script, "sh", base, layer}, i.Installed...)...)
	must(t, os.RemoveAll(layer+".work"))
	must(t, os.Remove(layer+".root"))
}

// built keeps every host of a test run on the same binaries.
var built sync.Once

// binaries builds the programs of this checkout.
func binaries(t testing.TB) string {
	t.Helper()
	root := Checkout(t)
	// Each test package has a folder of its own, as they run side by side and their hosts mount it.
	testPackage, err := os.Getwd()
	must(t, err)
	return locked(t, "bin-"+digest(testPackage), func(folder string) {
		built.Do(func() {
			must(t, os.RemoveAll(folder)) // So that a failed build leaves no old binaries to pass the other tests.
			run(t, "env", "CGO_ENABLED=0", "go", "build", "-C", root, "-buildvcs=false", "-o", folder+"/", "./cmd/natron", "./cmd/natron-minion")
		})
	})
}

// Checkout returns the root folder of the project.
func Checkout(t testing.TB) string {
	t.Helper()
	return filepath.Dir(strings.TrimSpace(run(t, "go", "env", "GOMOD")))
}
