package grains

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/natron-cm/natron/internal/config"
	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/host/files"
	"github.com/natron-cm/natron/internal/text/textfile"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/internal/yaml/saltyaml"
)

// editing keeps jobs that run side by side from losing each other's grains.
var editing sync.Mutex

func filePath(cfg *config.Minion) string { return filepath.Join(cfg.Dir, "grains") }

// Edit changes the grains file.
func Edit(cfg *config.Minion, change func(stored *value.Map)) error {
	editing.Lock()
	defer editing.Unlock()
	stored, err := readFile(cfg)
	if err != nil {
		return err
	}
	change(stored)
	text, err := saltyaml.Dump(stored, saltyaml.Style{Layout: saltyaml.Block})
	if err != nil {
		return err
	}
	if err := os.MkdirAll(cfg.Dir, 0o755); err != nil {
		return err
	}
	path, mode := filePath(cfg), fs.FileMode(0o644)
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if info, err := os.Stat(path); err == nil {
		mode = info.Mode().Perm()
	}
	return files.WriteAtomic(path, []byte(text), mode)
}

func readFile(cfg *config.Minion) (*value.Map, error) {
	file, err := readText(filePath(cfg))
	if errors.Is(err, fs.ErrNotExist) {
		return value.NewMap(0), nil
	} else if err != nil {
		return nil, err
	}
	v, err := saltyaml.Load(file.Text, file)
	if err != nil {
		return nil, err
	}
	return mapping(file, v)
}

func readText(path string) (*diag.File, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	text, err := textfile.Clean(path, data)
	return &diag.File{Name: path, Path: path, Text: text}, err
}

func mapping(file *diag.File, v value.Value) (*value.Map, error) {
	switch v := v.(type) {
	case nil:
		return value.NewMap(0), nil
	case *value.Map:
		return v, nil
	}
	return nil, diag.Errorf(file.Locate(1, 0), "want names and values such as \"role: web\", not a %s", value.TypeName(v))
}
