// Package packages owns the system's package manager: apt, dnf or yum, zypper, apk, pacman, FreeBSD's pkg or Windows Installer.
package packages

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/command"
)

// Options are the arguments, common to the pkg states and functions, that reach the package manager.
// Each manager takes those that it has; the others mean nothing to it, as in Salt.
type Options struct {
	FromRepo        string   `arg:"fromrepo|repo"`                           // Take packages from this repository; for apt, this release.
	SkipVerify      bool     `arg:"skip_verify"`                             // Accept packages that are not signed.
	Recommends      *bool    `arg:"install_recommends"`                      // apt, dnf, zypper: whether to install recommended packages too.
	NoRecommends    bool     `arg:"no_recommends"`                           // The same as install_recommends: False.
	ForceYes        bool     `arg:"force_yes"`                               // apt: allow changing held packages and removing essential ones.
	ForceConfNew    bool     `arg:"force_conf_new"`                          // apt: replace configuration files that were edited.
	CacheValidTime  int      `arg:"cache_valid_time"`                        // apt: skip a refresh if the last was fewer seconds ago.
	EnableRepo      []string `arg:"enablerepo"`                              // dnf, yum: repositories to enable for this call.
	DisableRepo     []string `arg:"disablerepo"`                             // dnf, yum: repositories to disable for this call.
	DisableExcludes string   `arg:"disableexcludes"`                         // dnf, yum: ignore the excludes of main, all or a repository.
	SetOpt          []string `arg:"setopt"`                                  // dnf, yum: settings as key=value.
	Capabilities    bool     `arg:"resolve_capabilities"`                    // A name may be one that a package provides.
	IgnoreEpoch     *bool    `arg:"ignore_epoch"`                            // Compare versions without epochs. By default, if the wanted one has none.
	UpdateHolds     bool     `arg:"update_holds"`                            // Change held packages too, and hold them again.
	Reinstall       bool     `arg:"reinstall"`                               // Install again what is already installed.
	InstallFlags    string   `arg:"extra_install_flags"`                     // Windows: the end of msiexec's command line, such as INSTALLDIR="C:\My App".
	UninstallFlags  string   `arg:"extra_uninstall_flags"`                   // Windows: the same, for removing.
	ReportReboot    bool     `arg:"report_reboot_exit_codes" default:"true"` // Windows: if an installer asks for a restart, record that one is pending.
	_               struct{} `unsupported:"debconf,downloadonly,only_upgrade,env" inert:"normalize,skip_suggestions"`
}

func (o Options) recommendsIs(want bool) bool {
	if o.NoRecommends {
		return !want
	}
	return o.Recommends != nil && *o.Recommends == want
}

// operation is something that a manager does to a list of packages.
type operation int

const (
	refresh operation = iota
	install
	reinstall
	downgrade
	installFiles
	remove
	purge
	upgrade     // Everything, where that needs no package added or removed.
	distUpgrade // Everything.
	hold
	unhold
)

// target is a package as a manager is told of it: a name or file, and perhaps one exact version.
type target struct {
	name, version string
	newest        bool // The version is merely the one that the manager would pick.
}

func words(targets []target, separator string) []string {
	all := make([]string, len(targets))
	for i, t := range targets {
		if all[i] = t.name; t.version != "" {
			all[i] += separator + t.version
		}
	}
	return all
}

// Offer is what the repositories have of one package.
type Offer struct {
	Candidate string   // The version that the manager would pick.
	Versions  []string // In no order.
}

type provider interface {
	inventory
	// list reads the database of installed packages.
	list(ctx context.Context, h host.Reader) (*Database, error)
	// compare orders two versions that differ as text.
	compare(ctx context.Context, h host.Reader, a, b string) (int, error)
	// offers may answer for more names than it is asked about, and leave a Candidate to mean the highest.
	offers(ctx context.Context, h host.Reader, names []string, o Options) (map[string]Offer, error)
	// provider finds the installed package that provides a name, or gives "".
	provider(ctx context.Context, h host.Reader, name string) (string, error)
	// inspect reads the version of a package file.
	inspect(ctx context.Context, h host.Reader, file string) (string, error)
	holds(ctx context.Context, h host.Reader) ([]string, error)
	command(op operation, targets []target, o Options) command.Spec
	// verdict judges how a command ended.
	verdict(command.Result) verdict
}

type verdict int

const (
	failed verdict = iota
	succeeded
	locked // Another process has the database.
)

// verdictBy suits a manager that exits with 0 on success, and says so in words when it is locked out.
func verdictBy(result command.Result, lockMessages ...string) verdict {
	switch {
	case result.Err() == nil:
		return succeeded
	case slices.ContainsFunc(lockMessages, func(message string) bool { return strings.Contains(result.Stderr, message) }):
		return locked
	}
	return failed
}

// Manager is the host's package manager.
type Manager struct {
	p      provider
	suffix string   // Of its package files.
	native []string // The endings by which a name may state the host's own architecture.
}

// For picks the manager by the os_family grain.
func For(h host.Reader) (Manager, error) {
	arch := h.Platform.Arch
	switch h.Platform.OSFamily {
	case "Debian":
		return Manager{apt{}, ".deb", []string{":" + arch, ":all"}}, nil
	case "RedHat":
		program := "dnf"
		if _, err := h.LookPath(program); err != nil {
			program = "yum"
		}
		return Manager{dnf{program: program}, ".rpm", []string{"." + arch, ".noarch"}}, nil
	case "Suse":
		return Manager{zypper{}, ".rpm", []string{"." + arch, ".noarch"}}, nil
	case "Alpine":
		return Manager{p: apk{}, suffix: ".apk"}, nil
	case "Arch":
		return Manager{p: pacman{}}, nil
	case "Windows":
		return Manager{p: installer{}, suffix: ".msi"}, nil
	case "FreeBSD":
		return Manager{p: freeBSD{}, suffix: ".pkg"}, nil
	}
	return Manager{}, fmt.Errorf("packages cannot be managed where os_family is %q", h.Platform.OSFamily)
}

// Normalize drops the host's own architecture from a name, as the Database does.
func (m Manager) Normalize(name string) string {
	for _, ending := range m.native {
		name = strings.TrimSuffix(name, ending)
	}
	return name
}

// rows splits output into the words of each line that has at least so many.
func rows(out string, fewest int) (all [][]string) {
	for line := range strings.Lines(out) {
		if fields := strings.Fields(line); len(fields) >= fewest {
			all = append(all, fields)
		}
	}
	return all
}

// answer returns what a query printed. Exiting with 1, in silence or with the given words, says that it found nothing.
func answer(ctx context.Context, h host.Reader, spec command.Spec, nothing string) (string, error) {
	result, err := h.Query(ctx, spec)
	if err != nil || result.Code == 1 && (result.Stderr == "" || strings.Contains(result.Stdout+result.Stderr, nothing)) {
		return "", err
	}
	return result.Stdout, result.Err()
}

func addOffer(offers map[string]Offer, name, version string) {
	offer := offers[name]
	if !slices.Contains(offer.Versions, version) {
		offer.Versions = append(offer.Versions, version)
	}
	offers[name] = offer
}
