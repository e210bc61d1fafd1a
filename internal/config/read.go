package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/internal/yaml/saltyaml"
)

// read gathers a role's files in Salt's order: the main one, its .d folder, then its includes.
// A key from a later stage replaces an earlier one's whole; within a stage, files merge deeply.
func read(r Role, dir string, overrides []value.Entry) (*settings, error) {
	path, chosen := mainFile(r, dir)
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(filepath.Dir(path)); chosen && err != nil {
		return nil, fmt.Errorf("configuration folder: %w; with -c, name the folder that holds the file %s", err, filepath.Base(path))
	} else if chosen && !info.IsDir() {
		return nil, fmt.Errorf("configuration folder: %s is a file; with -c, name the folder that holds it", filepath.Dir(path))
	}
	s := &settings{role: r, file: path}
	if s.given, err = readFile(path); errors.Is(err, fs.ErrNotExist) {
		s.given = &value.Map{}
	} else if err != nil {
		return nil, err
	}
	dropIns := value.Entry{Value: string(r) + ".d/*.conf"}
	if e := s.given.Entry("default_include"); e != nil {
		dropIns.Value = e.Value
	}
	stages := []value.Entry{dropIns}
	if e := s.given.Entry("include"); e != nil {
		stages = append(stages, *e)
	}
	for _, stage := range stages {
		included, err := s.include(stage, []string{path})
		if err != nil {
			return nil, err
		}
		s.given.Update(included)
	}
	for _, e := range overrides {
		s.given.Put(e)
	}
	return s, nil
}

// include reads the files that an include setting names. chain leads to the file that has it.
func (s *settings) include(setting value.Entry, chain []string) (*value.Map, error) {
	merged := &value.Map{}
	for _, pattern := range oneOrMany(setting.Value) {
		paths, err := expand(besideFile(chain[len(chain)-1], value.Str(pattern)))
		if err != nil {
			return nil, diag.Errorf(setting.Origin.Pos(), "include: %w", err)
		}
		for _, path := range paths {
			if slices.Contains(chain, path) {
				return nil, diag.Errorf(setting.Origin.Pos(), "%s includes itself", path)
			}
			file, err := readFile(path)
			if errors.Is(err, fs.ErrNotExist) {
				s.warnings = append(s.warnings, diag.Warningf(setting.Origin.Pos(), "the included file %s does not exist", path))
				continue
			} else if err != nil {
				return nil, err
			}
			s.files = append(s.files, path)
			if e := file.Entry("include"); e != nil {
				nested, err := s.include(*e, append(chain, path))
				if err != nil {
					return nil, err
				}
				file.Update(nested)
			}
			if err := value.Merge(merged, file, value.MergeOptions{Lists: true}); err != nil {
				return nil, fmt.Errorf("%s: %w", path, err)
			}
		}
	}
	return merged, nil
}

func besideFile(file, name string) string {
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(name, "~/") {
		return filepath.Join(home, name[2:])
	}
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(filepath.Dir(file), name)
}

func readFile(path string) (*value.Map, error) {
	document, file, err := saltyaml.LoadFile(path)
	if err != nil || document == nil {
		return &value.Map{}, err
	}
	given, ok := document.(*value.Map)
	if !ok {
		return nil, diag.Errorf(file.Locate(1, 0), "want settings as lines of key: value, not a %s", value.TypeName(document)).
			WithHelp("a space must follow each colon")
	}
	return given, nil
}
