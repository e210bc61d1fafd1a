// Package calltest makes scopes for tests of functions and states.
package calltest

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"testing"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/config"
	"github.com/natron-cm/natron/internal/host/command"
	"github.com/natron-cm/natron/internal/jinja"
	"github.com/natron-cm/natron/internal/tree"
	"github.com/natron-cm/natron/internal/value"
)

// New returns the scope of a Debian host with an empty pillar, whose base environment holds files.
// Its grain "work" names an empty folder. To change more, pass an altered Setup to call.NewScope.
func New(t testing.TB, files map[string]string, functions ...[]call.Function) *call.Scope {
	t.Helper()
	root := t.TempDir()
	cfg := config.DefaultMinion(root)
	states, work := filepath.Join(root, "states"), filepath.Join(root, "work")
	WriteFiles(t, states, files)
	WriteFiles(t, work, nil)
	cfg.FileRoots = config.Roots{{Environment: "base", Folders: []string{states}}}
	return call.NewScope(call.Setup{
		Config: cfg,
		Grains: value.MapOf("id", cfg.ID, "work", work, "kernel", "Linux", "os", "Debian", "os_family", "Debian",
			"osrelease", "12", "oscodename", "bookworm", "osarch", "amd64", "init", "systemd", "shell", "/bin/sh"),
		Trees:     tree.Local(cfg.FileRoots),
		Pillars:   func(context.Context, string) (*value.Map, error) { return &value.Map{}, nil },
		Functions: call.NewTable(functions...),
		Templates: &jinja.Cache{},
		Runner:    command.System{},
		Log:       slog.New(slog.NewTextHandler(t.Output(), nil)),
	})
}

// WriteFiles makes a folder that holds files, given by their slash-separated names.
func WriteFiles(t testing.TB, folder string, files map[string]string) {
	t.Helper()
	if err := os.MkdirAll(folder, 0o755); err != nil {
		t.Fatal(err)
	}
	for name, text := range files {
		path := filepath.Join(folder, filepath.FromSlash(name))
		WriteFiles(t, filepath.Dir(path), nil)
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}
