package packages

import (
	"context"
	"strings"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/argv"
	"github.com/natron-cm/natron/internal/host/command"
)

const aptLists = "/var/lib/apt/lists"

type apt struct{}

func (apt) list(ctx context.Context, h host.Reader) (*Database, error) {
	out, err := h.Output(ctx, command.Tool("dpkg-query", "--show", "--showformat=${Status} ${Package} ${Architecture} ${Version} ${Provides}\\n"))
	db := newDatabase()
	for _, row := range rows(out, 6) {
		selection, state, name, arch, version := row[0], row[2], row[3], row[4], row[5]
		if arch != "all" && arch != h.Platform.Arch {
			name += ":" + arch
		}
		if selection == "hold" {
			db.held = append(db.held, name)
		}
		switch state {
		case "installed", "triggers-pending", "triggers-awaited":
			db.add(name, version)
			for provided := range strings.SplitSeq(strings.Join(row[6:], " "), ", ") {
				provided, _, _ = strings.Cut(provided, " ")
				db.provided[provided] = name
			}
		case "not-installed":
		default:
			db.Residual[name] = version
		}
	}
	return db, err
}

func (apt) compare(_ context.Context, _ host.Reader, a, b string) (int, error) {
	return compareDebian(a, b), nil
}

// exactNames stops apt from trying a name that it does not know as a regular expression.
const exactNames = "APT::Cmd::Pattern-Only=true"

func (apt) offers(ctx context.Context, h host.Reader, names []string, o Options) (map[string]Offer, error) {
	out, err := h.Output(ctx, argv.Of("apt-cache", "-q", "-o", exactNames).Option("-t", o.FromRepo).Add("policy").Add(names...).Tool())
	offers, name := map[string]Offer{}, ""
	for line := range strings.Lines(out) {
		fields := strings.Fields(strings.Replace(line, "***", "   ", 1))
		switch {
		case len(fields) == 1 && line[0] != ' ':
			name = strings.TrimSuffix(fields[0], ":")
		case len(fields) != 2 || fields[0] == "Installed:" || fields[0] == "Version" || fields[1] == "(none)":
		case fields[0] == "Candidate:":
			offers[name] = Offer{Candidate: fields[1]}
		case !strings.HasPrefix(line, "      "): // The lines that say where a version is are set further in.
			addOffer(offers, name, fields[0])
		}
	}
	return offers, err
}

// simulate reads lines such as "Inst libc6 [2.36-9] (2.36-10 Debian:12/stable [amd64])".
func (a apt) simulate(ctx context.Context, h host.Reader, op operation, o Options) (map[string]string, error) {
	spec := a.command(op, nil, o)
	spec.Argv = append(spec.Argv, "--simulate")
	out, err := h.Output(ctx, spec)
	versions := map[string]string{}
	for _, row := range rows(out, 3) {
		if _, offered, found := strings.Cut(strings.Join(row, " "), " ("); found && row[0] == "Inst" {
			versions[row[1]], _, _ = strings.Cut(offered, " ")
		}
	}
	return versions, err
}

func (a apt) provider(ctx context.Context, h host.Reader, name string) (string, error) {
	db, err := Manager{p: a}.Database(ctx, h)
	if err != nil {
		return "", err
	}
	return db.provided[name], nil
}

func (a apt) holds(ctx context.Context, h host.Reader) ([]string, error) {
	return listedHolds(ctx, h, a)
}

// listedHolds serves the managers whose listing says what is held.
func listedHolds(ctx context.Context, h host.Reader, p provider) ([]string, error) {
	db, err := Manager{p: p}.Database(ctx, h)
	if err != nil {
		return nil, err
	}
	return db.held, nil
}

func (apt) inspect(ctx context.Context, h host.Reader, file string) (string, error) {
	return h.Output(ctx, command.Tool("dpkg-deb", "--field", file, "Version"))
}

func (apt) command(op operation, targets []target, o Options) command.Spec {
	get := argv.Of("apt-get", "-q", "-y", "-o", exactNames).Option("-t", o.FromRepo).
		If(o.ForceConfNew, "-o", "DPkg::Options::=--force-confnew").
		If(!o.ForceConfNew, "-o", "DPkg::Options::=--force-confold", "-o", "DPkg::Options::=--force-confdef").
		If(o.recommendsIs(true), "--install-recommends").If(o.recommendsIs(false), "--no-install-recommends").
		If(o.SkipVerify, "--allow-unauthenticated").If(o.ForceYes, "--allow-change-held-packages", "--allow-remove-essential")
	var list argv.List
	switch op {
	case refresh:
		list = argv.Of("apt-get", "-q", "update")
	case install, downgrade, reinstall, installFiles:
		list = get.Add("--allow-downgrades").If(o.Reinstall, "--reinstall").Add("install")
	case remove:
		list = get.Add("remove")
	case purge:
		list = get.Add("purge")
	case upgrade:
		list = get.Add("upgrade")
	case distUpgrade:
		list = get.Add("dist-upgrade")
	case hold:
		list = argv.Of("apt-mark", "hold")
	case unhold:
		list = argv.Of("apt-mark", "unhold")
	}
	// The locale is the minion's own: a package's scripts may keep it, as PostgreSQL does for its first cluster.
	return command.Spec{Argv: list.Add(words(targets, "=")...), Env: []string{
		"LANGUAGE=C", "DEBIAN_FRONTEND=noninteractive", "APT_LISTBUGS_FRONTEND=none", "APT_LISTCHANGES_FRONTEND=none", "UCF_FORCE_CONFFOLD=1",
	}}
}

func (apt) verdict(result command.Result) verdict {
	return verdictBy(result, "Could not get lock", "locked by another process")
}
