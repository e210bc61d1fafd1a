package packages

import (
	"context"
	"encoding/xml"
	"fmt"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/argv"
	"github.com/natron-cm/natron/internal/host/command"
)

// rpm is the database under dnf, yum and zypper.
type rpm struct{}

const rpmVersion = "%{EPOCHNUM}:%{VERSION}-%{RELEASE}"

// rpmName adds an architecture that is not the host's, as in glibc.i686.
func rpmName(h host.Reader, name, arch string) string {
	if arch == "noarch" || arch == h.Platform.Arch {
		return name
	}
	return name + "." + arch
}

func (rpm) list(ctx context.Context, h host.Reader) (*Database, error) {
	out, err := h.Output(ctx, command.Tool("rpm", "-qa", "--queryformat", "%{NAME} %{ARCH} "+rpmVersion+"\\n"))
	db := newDatabase()
	for _, row := range rows(out, 3) {
		if row[0] != "gpg-pubkey" {
			db.add(rpmName(h, row[0], row[1]), strings.TrimPrefix(row[2], "0:"))
		}
	}
	for _, versions := range db.Installed {
		slices.SortFunc(versions, compareRPM)
	}
	return db, err
}

func (rpm) compare(_ context.Context, _ host.Reader, a, b string) (int, error) { //nolint:unparam // Other providers can fail.
	return compareRPM(a, b), nil
}

func (rpm) provider(ctx context.Context, h host.Reader, name string) (string, error) {
	result, err := h.Query(ctx, command.Tool("rpm", "-q", "--queryformat", "%{NAME} %{ARCH}\\n", "--whatprovides", name))
	if found := rows(result.Stdout, 2); result.Code == 0 && len(found) > 0 {
		return rpmName(h, found[0][0], found[0][1]), err
	}
	return "", err
}

func (rpm) inspect(ctx context.Context, h host.Reader, file string) (string, error) {
	out, err := h.Output(ctx, command.Tool("rpm", "-qp", "--queryformat", rpmVersion, file))
	return strings.TrimPrefix(out, "0:"), err
}

// dnf drives yum too, which takes the same commands.
type dnf struct {
	rpm
	program string
}

func (d dnf) base(o Options) argv.List {
	list := argv.Of(d.program, "-q", "-y").If(o.FromRepo != "", "--disablerepo=*", "--enablerepo="+o.FromRepo)
	for _, name := range o.DisableRepo {
		list = list.Add("--disablerepo=" + name)
	}
	for _, name := range o.EnableRepo {
		list = list.Add("--enablerepo=" + name)
	}
	for _, setting := range o.SetOpt {
		list = list.Add("--setopt=" + setting)
	}
	return list.If(o.DisableExcludes != "", "--disableexcludes="+o.DisableExcludes).If(o.SkipVerify, "--nogpgcheck").
		If(o.recommendsIs(true), "--setopt=install_weak_deps=True").If(o.recommendsIs(false), "--setopt=install_weak_deps=False")
}

// offers reads rows of name.arch, version and repository. A long name pushes the rest of its row to the next line.
func (d dnf) offers(ctx context.Context, h host.Reader, names []string, o Options) (map[string]Offer, error) {
	out, err := answer(ctx, h, d.base(o).Add("list", "--showduplicates").Add(names...).Tool(), "No matching")
	offers := map[string]Offer{}
	for _, row := range rows(strings.ReplaceAll(out, "\n ", " "), 3) {
		if at := strings.LastIndexByte(row[0], '.'); at > 0 && len(row) == 3 && row[0][at+1:] != "src" {
			addOffer(offers, rpmName(h, row[0][:at], row[0][at+1:]), row[1])
		}
	}
	return offers, err
}

// holds reads name-0:1.2-3.* from dnf 4, 0:name-1.2-3.* from yum, and "Package name: name" from dnf 5.
func (d dnf) holds(ctx context.Context, h host.Reader) (names []string, err error) {
	out, err := h.Output(ctx, command.Tool(d.program, "-q", "versionlock", "list"))
	if err != nil {
		return nil, fmt.Errorf("holding packages needs the versionlock plugin: %w", err)
	}
	for line := range strings.Lines(out) {
		_, line = splitEpoch(strings.TrimSpace(line))
		if name, ok := strings.CutPrefix(line, "Package name: "); ok {
			names = append(names, name)
		} else if parts := strings.Split(line, "-"); len(parts) > 2 && strings.HasSuffix(line, ".*") && line[0] != '!' {
			names = append(names, strings.Join(parts[:len(parts)-2], "-"))
		}
	}
	return names, nil
}

func (d dnf) command(op operation, targets []target, o Options) command.Spec {
	verb := map[operation]argv.List{
		refresh: {"clean", "expire-cache"}, install: {"install"}, reinstall: {"reinstall"}, downgrade: {"downgrade"}, installFiles: {"install"},
		remove: {"remove"}, purge: {"remove"}, upgrade: {"upgrade"}, distUpgrade: {"upgrade"},
		hold: {"versionlock", "add"}, unhold: {"versionlock", "delete"},
	}[op]
	if op == installFiles && o.Reinstall {
		verb = argv.Of("reinstall")
	}
	list := d.base(o).With(verb)
	for _, t := range targets {
		// The architecture goes last: glibc-2.34-1.i686.
		name, arch := t.name, ""
		if at := strings.LastIndexByte(name, '.'); at > 0 && slices.Contains([]string{".i686", ".i386", ".x86_64", ".armv7hl"}, name[at:]) {
			name, arch = name[:at], name[at:]
		}
		if d.program == "yum" && arch == "" { // It takes an epoch only together with an architecture.
			_, t.version = splitEpoch(t.version)
		}
		list = list.Add(words([]target{{name: name, version: t.version}}, "-")[0] + arch)
	}
	return list.Tool()
}

// verdict never finds a lock: dnf and yum wait for one themselves.
func (dnf) verdict(result command.Result) verdict { return verdictBy(result) }

type zypper struct{ rpm }

// From the exit codes in zypper(8).
const (
	zypperNoRepositories = 6
	zypperLocked         = 7
	zypperRebootNeeded   = 102
	zypperRestartNeeded  = 103
	zypperNotFound       = 104
	zypperRepoSkipped    = 106
)

func (zypper) query(ctx context.Context, h host.Reader, into any, arguments argv.List) error {
	result, err := h.Query(ctx, argv.Of("zypper", "--non-interactive", "--no-refresh", "--xmlout").With(arguments).Tool())
	if err != nil {
		return err
	} else if result.Code != zypperNotFound && (zypper{}).verdict(result) != succeeded {
		return result.Err()
	}
	return xml.Unmarshal([]byte(result.Stdout), into)
}

func (z zypper) offers(ctx context.Context, h host.Reader, names []string, o Options) (map[string]Offer, error) {
	var found struct {
		Packages []struct {
			Name    string `xml:"name,attr"`
			Edition string `xml:"edition,attr"`
			Arch    string `xml:"arch,attr"`
		} `xml:"search-result>solvable-list>solvable"`
	}
	err := z.query(ctx, h, &found, argv.Of("search", "--details", "--match-exact", "--type", "package").Option("--repo", o.FromRepo).Add(names...))
	offers := map[string]Offer{}
	for _, p := range found.Packages {
		addOffer(offers, rpmName(h, p.Name, p.Arch), p.Edition)
	}
	return offers, err
}

func (z zypper) holds(ctx context.Context, h host.Reader) ([]string, error) {
	var found struct {
		Names []string `xml:"locks>lock>name"`
	}
	err := z.query(ctx, h, &found, argv.Of("locks"))
	return found.Names, err
}

func (zypper) command(op operation, targets []target, o Options) command.Spec {
	list := argv.Of("zypper", "--non-interactive").If(o.SkipVerify, "--no-gpg-checks")
	choices := argv.Of("--auto-agree-with-licenses").If(o.recommendsIs(true), "--recommends").If(o.recommendsIs(false), "--no-recommends")
	switch op {
	case refresh:
		list = list.Add("refresh", "--force")
	case install, downgrade, reinstall, installFiles:
		list = list.Add("--no-refresh", "install", "--oldpackage").With(choices).Option("--from", o.FromRepo).If(o.Reinstall, "--force")
	case remove, purge:
		list = list.Add("--no-refresh", "remove")
	case upgrade:
		list = list.Add("--no-refresh", "update").With(choices).Option("--repo", o.FromRepo)
	case distUpgrade:
		list = list.Add("--no-refresh", "dist-upgrade").With(choices).Option("--from", o.FromRepo)
	case hold:
		list = list.Add("addlock")
	case unhold:
		list = list.Add("removelock")
	}
	return list.Add(words(targets, "=")...).Tool()
}

func (zypper) verdict(result command.Result) verdict {
	switch result.Code {
	case 0, zypperNoRepositories, zypperRebootNeeded, zypperRestartNeeded, zypperRepoSkipped:
		return succeeded
	case zypperLocked:
		return locked
	}
	return failed
}
