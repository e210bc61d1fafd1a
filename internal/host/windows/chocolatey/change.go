package chocolatey

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/argv"
	"github.com/natron-cm/natron/internal/host/command"
	"github.com/natron-cm/natron/internal/host/windows/msi"
)

// Wanted holds the arguments that name a package.
type Wanted struct {
	Name    string    `arg:"name,required"` // The package.
	Version args.Text `arg:"version"`       // Its version.
}

// Upgrade holds the arguments that upgrade a package, or install it if it is missing.
type Upgrade struct {
	Wanted
	Source       string `arg:"source"`        // The repository to use, in place of the configured ones.
	Force        bool   `arg:"force"`         // Install it again, even at the wanted version.
	PreVersions  bool   `arg:"pre_versions"`  // Accept a prerelease.
	InstallArgs  string `arg:"install_args"`  // Arguments for the package's own installer.
	OverrideArgs bool   `arg:"override_args"` // Use them in place of the package's, and not after those.
	ForceX86     bool   `arg:"force_x86"`     // Install the 32-bit build.
	PackageArgs  string `arg:"package_args"`  // Parameters for the package's script.
}

// Install holds the arguments that install a package.
type Install struct {
	Upgrade
	AllowMultiple bool  `arg:"allow_multiple"`    // Keep other versions beside it. Chocolatey 2 cannot.
	Timeout       *int  `arg:"execution_timeout"` // Seconds that Chocolatey lets the package's script run.
	VirusCheck    *bool `arg:"virus_check"`       // With a licensed Chocolatey: whether to scan what it downloads.
}

// Uninstall holds the arguments that remove a package.
type Uninstall struct {
	Wanted
	UninstallArgs string `arg:"uninstall_args"` // Arguments for the package's own uninstaller.
	OverrideArgs  bool   `arg:"override_args"`  // Use them in place of the package's, and not after those.
	Force         bool   `arg:"force"`          // Remove it even if others depend on it.
}

// Result is how a change went.
type Result struct {
	Output        string
	RestartNeeded bool
}

func (p Wanted) arguments(verb string) argv.List {
	return argv.Of(verb, p.Name, "--yes", "--no-progress").Joined("--version", string(p.Version))
}

func (u Upgrade) arguments(verb string) argv.List {
	return u.Wanted.arguments(verb).Joined("--source", u.Source).If(u.Force, "--force").If(u.PreVersions, "--prerelease").
		Joined("--install-arguments", u.InstallArgs).If(u.OverrideArgs, "--override-arguments").If(u.ForceX86, "--forcex86").
		Joined("--package-parameters", u.PackageArgs)
}

// Apply upgrades the package.
func (u Upgrade) Apply(ctx context.Context, w host.Writer) (Result, error) {
	const nothingToDo = 2
	return u.change(ctx, w, u.arguments("upgrade"), nothingToDo)
}

// Apply installs the package.
func (i Install) Apply(ctx context.Context, w host.Writer) (Result, error) {
	if i.Force && i.AllowMultiple {
		return Result{}, errors.New("Cannot use 'force' in conjunction with 'allow_multiple'")
	}
	return i.change(ctx, w, i.arguments("install").If(i.AllowMultiple, "--allow-multiple").With(argv.Given("--execution-timeout", i.Timeout)).
		If(i.VirusCheck != nil && *i.VirusCheck, "--virus-check").If(i.VirusCheck != nil && !*i.VirusCheck, "--skip-virus-check"))
}

// Apply removes the package.
func (u Uninstall) Apply(ctx context.Context, w host.Writer) (Result, error) {
	return u.change(ctx, w, u.arguments("uninstall").Joined("--uninstall-arguments", u.UninstallArgs).
		If(u.OverrideArgs, "--override-arguments").If(u.Force, "--force"), msi.UnknownProduct, msi.ProductUninstalled)
}

// change runs choco, which hands on the exit codes of Windows Installer.
func (p Wanted) change(ctx context.Context, w host.Writer, arguments argv.List, harmless ...int) (Result, error) {
	const rebootPending, suspended = 350, 1604
	if err := CheckName(p.Name); err != nil {
		return Result{}, err
	}
	result, restart, err := msi.Await(ctx, w, func() (command.Result, error) { return choco(ctx, w.Reader, w.Run, arguments) }, harmless...)
	if result.Code == rebootPending || result.Code == suspended {
		err = fmt.Errorf("Chocolatey stopped because the host must restart first (exit code %d)", result.Code)
	} else if err != nil && result.Stderr != "" {
		err = fmt.Errorf("%w\n%s", err, strings.TrimSpace(result.Stdout)) // That is where it explains.
	}
	return Result{strings.TrimSpace(result.Stdout), restart}, err
}
