// Package msi owns Windows Installer: the software that is installed, what a package file says of itself,
// and msiexec with its exit codes.
package msi

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/natron-cm/natron/internal/clock"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/command"
	"github.com/natron-cm/natron/internal/host/windows/reboot"
	"github.com/natron-cm/natron/internal/host/windows/registry"
	"github.com/natron-cm/natron/internal/host/windows/win32"
)

// Exit codes of Windows Installer.
const (
	UnknownProduct     = 1605
	ProductUninstalled = 1614
	alreadyRunning     = 1618
	rebootInitiated    = 1641
	rebootRequired     = 3010
)

// Another installation, such as Windows Update's, is waited for until patience has passed.
const (
	patience = 15 * time.Minute
	pause    = 2 * time.Second
)

// Await runs an installer, again and again while another holds Windows Installer. The harmless exit
// codes are a success. So is any other that asks for a restart, which is recorded for system.reboot.
func Await(ctx context.Context, w host.Writer, run func() (command.Result, error), harmless ...int) (result command.Result, restart bool, err error) {
	for deadline := time.Now().Add(patience); ; {
		result, err = run()
		switch {
		case err != nil || slices.Contains(harmless, result.Code):
			return result, false, err
		case result.Code == rebootRequired || result.Code == rebootInitiated:
			return result, true, reboot.Note(w)
		case result.Code != alreadyRunning || time.Now().After(deadline):
			return result, false, result.Err()
		}
		if err := clock.Sleep(ctx, pause); err != nil {
			return result, false, fmt.Errorf("waiting for another installation to end: %w", err)
		}
	}
}

// Product is a piece of software.
type Product struct {
	Name, Version string
	Code          string // Its GUID, if Windows Installer manages it.
}

// Installed lists the machine's software from both views of the registry, as Windows' own settings do.
// It leaves out updates, which belong to a product.
func Installed(h host.Reader) (all []Product, err error) {
	for _, view32 := range []bool{false, true} {
		uninstall := registry.Key{Hive: registry.LocalMachine, Path: `SOFTWARE\Microsoft\Windows\CurrentVersion\Uninstall`, View32: view32}
		names, err := uninstall.Subkeys(h)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		for _, name := range names {
			p, err := readProduct(h, uninstall, name)
			if err != nil && !errors.Is(err, fs.ErrPermission) {
				return nil, err
			} else if p.Name != "" && !slices.Contains(all, p) {
				all = append(all, p)
			}
		}
	}
	return all, nil
}

func readProduct(h host.Reader, uninstall registry.Key, name string) (p Product, err error) {
	read := func(value string) registry.Data {
		data, _, failure := uninstall.Child(name).Read(h, value)
		err = errors.Join(err, failure)
		return data
	}
	if read("ParentKeyName").Text() != "" {
		return p, err
	}
	p.Name, p.Version = strings.TrimSpace(read("DisplayName").Text()), strings.TrimSpace(read("DisplayVersion").Text())
	if read("WindowsInstaller").Value() == 1 && isGUID(name) {
		p.Code = name
	}
	return p, err
}

func isGUID(text string) bool {
	return len(text) == len("{00000000-0000-0000-0000-000000000000}") && strings.Trim(text, "0123456789abcdefABCDEF-{}") == ""
}

// System is the calls of Windows Installer.
type System interface {
	// PackageProperties reads a package file's Property table.
	PackageProperties(path string) (map[string]string, error)
}

type native struct{}

// Inspect reads which product a package file installs.
func Inspect(h host.Reader, path string) (Product, error) {
	system, err := win32.System[System](h, native{})
	if err != nil {
		return Product{}, err
	}
	properties, err := system.PackageProperties(path)
	if err != nil {
		return Product{}, fmt.Errorf("reading %s as an MSI package: %w", path, err)
	}
	return Product{strings.TrimSpace(properties["ProductName"]), properties["ProductVersion"], properties["ProductCode"]}, nil
}

// Options say how msiexec runs.
type Options struct {
	Flags        string // They go on its command line as they are.
	ReportReboot bool   // Record it if a restart is asked for.
}

// Install installs a package file, or repairs its product.
func Install(ctx context.Context, w host.Writer, path string, repair bool, o Options) error {
	if repair {
		o.Flags = "REINSTALL=ALL REINSTALLMODE=vomus " + o.Flags
	}
	return msiexec(ctx, w, "/i", path, o)
}

// Uninstall removes the product.
func (p Product) Uninstall(ctx context.Context, w host.Writer, o Options) error {
	if p.Code == "" {
		return fmt.Errorf("%s was not installed from an MSI package: run its own uninstaller, with cmd.run", p.Name)
	}
	return msiexec(ctx, w, "/x", p.Code, o, UnknownProduct, ProductUninstalled)
}

func msiexec(ctx context.Context, w host.Writer, verb, subject string, o Options, harmless ...int) error {
	if !o.ReportReboot {
		harmless = append(harmless, rebootRequired, rebootInitiated)
	}
	spec := command.Spec{Argv: []string{"msiexec.exe", verb, subject, "/qn", "/norestart"}, RawArgs: o.Flags}
	result, _, err := Await(ctx, w, func() (command.Result, error) { return w.Run(ctx, spec) }, harmless...)
	if meaning, known := map[int]string{
		1603: "a fatal error; add /l*v FILE to the flags for a log", alreadyRunning: "another installation is still running",
		1625: "a policy forbids it", 1633: "the package is for another platform", 1638: "another version of the product is installed",
		1639: "the flags are not valid",
	}[result.Code]; known {
		return fmt.Errorf("msiexec exited with %d: %s", result.Code, meaning)
	}
	return err
}
