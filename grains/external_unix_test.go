//go:build unix

package grains

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/natron-cm/natron/internal/config"
	"github.com/natron-cm/natron/internal/value"
)

// withFacts makes the files that start with #! executable.
func withFacts(t *testing.T, files map[string]string) *config.Minion {
	cfg := configured(t, files)
	for name, text := range files {
		if strings.HasPrefix(text, "#!") {
			if err := os.Chmod(filepath.Join(cfg.Dir, name), 0o755); err != nil {
				t.Fatal(err)
			}
		}
	}
	return cfg
}

func sampleFacts(t *testing.T) (cfg *config.Minion, want *value.Map) {
	cfg = withFacts(t, map[string]string{
		"facts.d/a.yaml":      "x_yaml: {list: [1, two, yes], mode: 0644}\nx_both: a\nX_Upper: 1\nx_null: ~\n",
		"facts.d/b.JSON":      `{"x_json": [1.5, false], "x_both": "b"}`,
		"facts.d/c.txt":       "x_text=a=b\r\nx_number=5\nno pair\nx_empty=\nx_spaced = v \nx_twice=1\nx_twice=2",
		"facts.d/pairs.sh":    "#!/bin/sh\necho x_script=1\n",
		"facts.d/with space":  "#!/bin/sh\necho '{\"x_structured\": {\"k\": 1}}'\n",
		"facts.d/e.yml":       "x_ignored: 1",
		"facts.d/.hidden.txt": "x_ignored=1",
		"facts.d/sub/f.txt":   "x_ignored=1",
		"facts.d/plain.sh":    "echo x_ignored=1",
		"more/g.txt":          "x_both=g\nx_more=1",
	})
	cfg.FactsDirs = []string{"facts.d", "more"}
	parsed, err := value.ParseJSON(`{"x_yaml": {"list": [1, "two", true], "mode": 420}, "x_both": "b", "x_upper": 1, "x_json": [1.5, false],
		"x_text": "a=b", "x_number": "5", "x_spaced ": " v ", "x_twice": "2", "x_script": "1", "x_structured": {"k": 1}, "x_more": "1"}`)
	if err != nil {
		t.Fatal(err)
	}
	return cfg, parsed.(*value.Map)
}

func TestExternalFactsOfEachFormat(t *testing.T) {
	cfg, want := sampleFacts(t)
	if got, problems := externalFacts(t.Context(), cfg); !value.Equal(got, want) || problems != nil {
		t.Errorf("got %s, %v", value.Repr(got), problems)
	}
}

func TestFacterReadsTheSameFacts(t *testing.T) {
	if _, err := exec.LookPath("facter"); err != nil {
		t.Skip("facter is not installed")
	}
	cfg, want := sampleFacts(t)
	// Naming the facts keeps Facter from looking for the others, some of them on the network.
	names := append(slices.Collect(want.Names()), "x_ignored", "x_null", "x_empty")
	output, err := exec.CommandContext(t.Context(), "facter", append([]string{"--json", "--no-custom-facts",
		"--external-dir", filepath.Join(cfg.Dir, "facts.d"), "--external-dir", filepath.Join(cfg.Dir, "more")}, names...)...).Output()
	if err != nil {
		t.Fatal(err)
	}
	got, err := value.ParseJSON(string(output))
	want.Update(value.MapOf("x_ignored", nil, "x_null", nil, "x_empty", nil))
	if err != nil || !value.Equal(got, want) {
		t.Errorf("got %s, %v", value.Repr(got), err)
	}
}

func TestABrokenFactLeavesTheOthers(t *testing.T) {
	cfg := withFacts(t, map[string]string{
		"facts.d/bad.yaml": "a: 1\nb: [", "facts.d/fails": "#!/bin/sh\necho half=1; exit 3", "facts.d/hangs": "#!/bin/sh\nsleep 60", "facts.d/z.txt": "good=1",
	})
	cfg.FactsTimeout = 1
	facts, problems := externalFacts(t.Context(), cfg)
	expect(t, facts, "good half a", "1|None|None")
	for _, want := range []string{"bad.yaml:2", "exited with 3", "timed out"} {
		if err := errors.Join(problems...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("no %q in %v", want, err)
		}
	}
}
