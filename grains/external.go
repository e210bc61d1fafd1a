package grains

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/natron-cm/natron/internal/clock"
	"github.com/natron-cm/natron/internal/config"
	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/host/command"
	"github.com/natron-cm/natron/internal/text/textfile"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/internal/yaml/rubyyaml"
)

// externalFacts reads facts.d folders as Facter does.
func externalFacts(ctx context.Context, cfg *config.Minion) (facts *value.Map, problems []error) {
	facts = value.NewMap(0)
	for _, folder := range slices.Backward(cfg.FactsDirs) {
		if !filepath.IsAbs(folder) {
			folder = filepath.Join(cfg.Dir, folder)
		}
		entries, err := os.ReadDir(folder)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			problems = append(problems, err)
		}
		for _, entry := range entries {
			if strings.HasPrefix(entry.Name(), ".") {
				continue
			}
			found, err := readFacts(ctx, filepath.Join(folder, entry.Name()), clock.Seconds(cfg.FactsTimeout))
			if err != nil {
				problems = append(problems, err)
			}
			for name, v := range found.All() {
				if v != nil {
					facts.Set(strings.ToLower(value.Str(name)), v)
				}
			}
		}
	}
	return facts, problems
}

func readFacts(ctx context.Context, path string, timeout time.Duration) (*value.Map, error) {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return nil, err
	}
	extension := strings.ToLower(filepath.Ext(path))
	parse, isData := map[string]func(*diag.File) (*value.Map, error){".yaml": parseRubyYAML, ".json": parseJSON, ".txt": parsePairs}[extension]
	if isData {
		file, err := readText(path)
		if err != nil {
			return nil, err
		}
		return parse(file)
	}
	argv := factProgram(runtime.GOOS, path, info.Mode())
	if argv == nil {
		return nil, nil
	}
	result, err := command.System{}.Run(ctx, command.Spec{Argv: argv, Timeout: timeout})
	if err == nil {
		err = result.Err()
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	text, err := textfile.Clean(path, []byte(result.Stdout))
	if err != nil {
		return nil, err
	}
	output := &diag.File{Name: path, Text: text}
	if facts, err := parseRubyYAML(output); err == nil {
		return facts, nil
	}
	return parsePairs(output)
}

// factProgram gives the command that runs a file, or nil if it is no program on this system.
func factProgram(system, path string, mode fs.FileMode) []string {
	extension := strings.ToLower(filepath.Ext(path))
	forWindows := slices.Contains([]string{".bat", ".cmd", ".com", ".exe"}, extension)
	switch {
	case system == "windows" && extension == ".ps1":
		return []string{"powershell.exe", "-NoProfile", "-NonInteractive", "-ExecutionPolicy", "Bypass", "-File", path}
	case system == "windows" && forWindows, system != "windows" && !forWindows && mode&0o111 != 0:
		return []string{path}
	}
	return nil
}

func parseRubyYAML(file *diag.File) (*value.Map, error) {
	v, err := rubyyaml.Load(file)
	if err != nil {
		return nil, err
	}
	return mapping(file, v)
}

func parseJSON(file *diag.File) (*value.Map, error) {
	v, err := value.ParseJSON(file.Text)
	if err != nil {
		return nil, diag.Errorf(file.Locate(0, 0), "%w", err)
	}
	return mapping(file, v)
}

// parsePairs reads key=value lines. As in Facter, values are strings and nothing is trimmed.
func parsePairs(file *diag.File) (*value.Map, error) {
	facts := value.NewMap(0)
	for line := range strings.SplitSeq(file.Text, "\n") {
		if name, text, _ := strings.Cut(line, "="); name != "" && text != "" {
			facts.Set(name, text)
		}
	}
	return facts, nil
}
