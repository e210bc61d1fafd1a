package packages

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/argv"
	"github.com/natron-cm/natron/internal/host/command"
)

// The managers in this file order versions themselves.

// askOrder runs a program that prints <, = or >.
func askOrder(ctx context.Context, h host.Reader, program ...string) (int, error) {
	out, err := h.Output(ctx, command.Tool(program...))
	order := slices.Index([]string{"<", "=", ">"}, strings.TrimSpace(out))
	if err == nil && order < 0 {
		err = fmt.Errorf("%s answered %q when asked to compare versions", program[0], out)
	}
	return order - 1, err
}

// lastWord returns the last word of the first line that has at least so many.
func lastWord(out string, fewest int) string {
	if found := rows(out, fewest); len(found) > 0 {
		return found[0][len(found[0])-1]
	}
	return ""
}

// apk is Alpine's.
type apk struct{}

// list reads lines such as musl-utils-1.2.4-r2.
func (apk) list(ctx context.Context, h host.Reader) (*Database, error) {
	out, err := h.Output(ctx, command.Tool("apk", "info", "-v"))
	db := newDatabase()
	for _, row := range rows(out, 1) {
		parts := strings.Split(row[0], "-")
		at := len(parts) - 1
		if strings.HasPrefix(parts[at], "r") { // A virtual package's version has no release.
			at--
		}
		if at > 0 && len(row) == 1 {
			db.add(strings.Join(parts[:at], "-"), strings.Join(parts[at:], "-"))
		}
	}
	return db, err
}

func (apk) compare(ctx context.Context, h host.Reader, a, b string) (int, error) {
	return askOrder(ctx, h, "apk", "version", "-t", "--", a, b)
}

func (apk) offers(ctx context.Context, h host.Reader, names []string, o Options) (map[string]Offer, error) {
	out, err := h.Output(ctx, argv.Of("apk", "policy").Option("--repository", o.FromRepo).Add(names...).Tool())
	offers, name := map[string]Offer{}, ""
	for _, row := range rows(out, 1) {
		if version, isVersion := strings.CutSuffix(row[0], ":"); isVersion && len(row) == 1 {
			addOffer(offers, name, version)
		} else if len(row) == 2 && row[1] == "policy:" {
			name = row[0]
		}
	}
	return offers, err
}

func (apk) provider(ctx context.Context, h host.Reader, name string) (string, error) {
	out, err := answer(ctx, h, command.Tool("apk", "info", "-e", name), "WARNING")
	return lastWord(out, 1), err
}

func (apk) inspect(ctx context.Context, h host.Reader, file string) (string, error) {
	out, err := h.Output(ctx, command.Tool("tar", "-xzOf", file, ".PKGINFO"))
	_, version, _ := strings.Cut(out, "\npkgver = ")
	return lastWord(version, 1), err
}

func (apk) holds(context.Context, host.Reader) ([]string, error) { return nil, errNoHolds }

func (apk) command(op operation, targets []target, o Options) command.Spec {
	verb, ok := map[operation]argv.List{
		refresh: {"update"}, install: {"add"}, installFiles: {"add"}, reinstall: {"fix", "--reinstall"},
		remove: {"del"}, purge: {"del", "--purge"}, upgrade: {"upgrade"}, distUpgrade: {"upgrade", "--available"},
	}[op]
	if !ok {
		return command.Spec{}
	}
	// apk remembers a version that it is given, and would never upgrade past it.
	targets = slices.Clone(targets)
	for i, t := range targets {
		if t.newest || op == reinstall {
			targets[i].version = ""
		}
	}
	newest := slices.ContainsFunc(targets, func(t target) bool { return t.newest })
	return argv.Of("apk").With(verb).If(newest, "--upgrade").Option("--repository", o.FromRepo).If(o.SkipVerify, "--allow-untrusted").
		Add(words(targets, "=")...).Tool()
}

func (apk) verdict(result command.Result) verdict {
	return verdictBy(result, "Unable to lock database: Resource temporarily unavailable", "Unable to lock database: temporary error")
}

// pacman is Arch's.
type pacman struct{}

func (pacman) list(ctx context.Context, h host.Reader) (*Database, error) {
	out, err := answer(ctx, h, command.Tool("pacman", "-Q"), "warning: database file")
	db := newDatabase()
	for _, row := range rows(out, 2) {
		db.add(row[0], row[1])
	}
	return db, err
}

func (pacman) compare(ctx context.Context, h host.Reader, a, b string) (int, error) {
	out, err := h.Output(ctx, command.Tool("vercmp", a, b))
	if err != nil {
		return 0, err
	}
	order, err := strconv.Atoi(strings.TrimSpace(out))
	return max(-1, min(order, 1)), err
}

// offers reads rows of repository, name and version. The first repository that has a name wins.
func (pacman) offers(ctx context.Context, h host.Reader, _ []string, o Options) (map[string]Offer, error) {
	out, err := h.Output(ctx, argv.Of("pacman", "-Sl").Option("--", o.FromRepo).Tool())
	offers := map[string]Offer{}
	for _, row := range rows(out, 3) {
		if _, known := offers[row[1]]; !known {
			offers[row[1]] = Offer{Candidate: row[2]}
		}
		addOffer(offers, row[1], row[2])
	}
	return offers, err
}

func (pacman) provider(ctx context.Context, h host.Reader, name string) (string, error) {
	out, err := answer(ctx, h, command.Tool("pacman", "-Qq", name), "was not found")
	return lastWord(out, 1), err
}

func (pacman) inspect(ctx context.Context, h host.Reader, file string) (string, error) {
	out, err := h.Output(ctx, command.Tool("pacman", "-Qp", file))
	return lastWord(out, 2), err
}

func (pacman) holds(context.Context, host.Reader) ([]string, error) { return nil, errNoHolds }

func (pacman) command(op operation, targets []target, o Options) command.Spec {
	verb, ok := map[operation]string{
		refresh: "-Sy", install: "-S", reinstall: "-S", installFiles: "-U", remove: "-R", purge: "-Rn", upgrade: "-Su", distUpgrade: "-Su",
	}[op]
	if !ok {
		return command.Spec{}
	}
	list := argv.Of("pacman", verb, "--noconfirm").If(op == install, "--needed")
	for _, word := range words(targets, "=") {
		if verb == "-S" && o.FromRepo != "" {
			word = o.FromRepo + "/" + word
		}
		list = list.Add(word)
	}
	return list.Tool()
}

func (pacman) verdict(result command.Result) verdict {
	if strings.Contains(result.Stderr, "Permission denied") {
		return verdictBy(result)
	}
	return verdictBy(result, "unable to lock database")
}

// freeBSD is pkg(8).
type freeBSD struct{}

// notBootstrapped is what a new host says, where nothing is installed, not even pkg.
const notBootstrapped = "not yet installed"

func (freeBSD) list(ctx context.Context, h host.Reader) (*Database, error) {
	out, err := answer(ctx, h, command.Tool("pkg", "query", "-a", "%n %v %o %k"), notBootstrapped)
	db := newDatabase()
	for _, row := range rows(out, 4) {
		db.add(row[0], row[1])
		if db.origins[row[2]] = row[0]; row[3] == "1" {
			db.held = append(db.held, row[0])
		}
	}
	return db, err
}

func (freeBSD) compare(ctx context.Context, h host.Reader, a, b string) (int, error) {
	return askOrder(ctx, h, "pkg", "version", "-t", "--", a, b)
}

func (freeBSD) offers(ctx context.Context, h host.Reader, names []string, o Options) (map[string]Offer, error) {
	out, err := answer(ctx, h, argv.Of("pkg", "rquery", "-U").Option("-r", o.FromRepo).Add("%n %v %o").Add(names...).Tool(), notBootstrapped)
	offers := map[string]Offer{}
	for _, row := range rows(out, 3) {
		addOffer(offers, row[0], row[1])
		addOffer(offers, row[2], row[1])
	}
	return offers, err
}

func (freeBSD) provider(context.Context, host.Reader, string) (string, error) { return "", nil }

func (freeBSD) inspect(ctx context.Context, h host.Reader, file string) (string, error) {
	return h.Output(ctx, command.Tool("pkg", "query", "-F", file, "%v"))
}

func (f freeBSD) holds(ctx context.Context, h host.Reader) ([]string, error) {
	return listedHolds(ctx, h, f)
}

func (freeBSD) command(op operation, targets []target, o Options) command.Spec {
	list := argv.Of("pkg")
	switch op {
	case refresh:
		list = list.Add("update").Option("-r", o.FromRepo)
	case install, downgrade, reinstall, installFiles:
		// Unless forced, pkg leaves a newer version in place, and reports success.
		list = list.Add("install", "-y", "-U").Option("-r", o.FromRepo).If(op != install, "-f")
	case remove, purge:
		list = list.Add("delete", "-y")
	case upgrade, distUpgrade:
		list = list.Add("upgrade", "-y", "-U").Option("-r", o.FromRepo)
	case hold:
		list = list.Add("lock", "-y")
	case unhold:
		list = list.Add("unlock", "-y")
	}
	targets = slices.Clone(targets)
	for i, t := range targets {
		if strings.Contains(t.name, "/") { // An origin takes no version; a repository has only one.
			targets[i].version = ""
		}
	}
	spec := list.Add(words(targets, "-")...).Tool()
	spec.Env = append(spec.Env, "ASSUME_ALWAYS_YES=YES") // So that a new host bootstraps pkg.
	return spec
}

func (freeBSD) verdict(result command.Result) verdict {
	return verdictBy(result, "locked by another process")
}
