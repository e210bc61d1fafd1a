package classify

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/natron-cm/natron/internal/config"
)

func TestAFailedClassifiersParametersAreNotInItsError(t *testing.T) {
	dir := t.TempDir()
	cfg := config.DefaultMaster(dir)
	cfg.ExternalNodes = filepath.Join(dir, "classify")
	if err := os.WriteFile(cfg.ExternalNodes, []byte("#!/bin/sh\necho 'parameters: {password: hunter22}'; exit 3"), 0o700); err != nil {
		t.Fatal(err)
	}
	_, err := newProgram(cfg).ask(t.Context(), &Host{ID: "a"}, nil, "")
	if err == nil || !strings.Contains(err.Error(), "exited with 3") || strings.Contains(err.Error(), "hunter22") {
		t.Errorf("got %v", err)
	}
}
