package grains

import (
	"log/slog"
	"testing"

	"github.com/natron-cm/natron/internal/config"
	"github.com/natron-cm/natron/internal/value"
)

func TestWindowsHasSaltsGrains(t *testing.T) {
	g, err := Collect(t.Context(), config.DefaultMinion(t.TempDir()), slog.New(slog.DiscardHandler))
	if err != nil || g.Text("os_family") != "Windows" || g.Text("osfinger") != "Windows-"+g.Text("osrelease") {
		t.Fatalf("got %s, %v", value.Repr(g), err)
	}
	for _, path := range []string{"osversion", "cpuarch", "cpu_model", "num_cpus", "mem_total", "uuid", "timezone", "windowsdomaintype", "username", "shell", "ipv4", "locale_info:defaultlanguage"} {
		if grain, _ := value.Traverse(g, path, ":"); !value.Truthy(grain) {
			t.Errorf("%s is %v", path, grain)
		}
	}
}
