package grains

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/natron-cm/natron/internal/config"
	"github.com/natron-cm/natron/internal/host/files"
	"github.com/natron-cm/natron/internal/value"
)

// The grains of a tree's plugins are kept, so that a job that looks at no tree has them too.
func pluginFile(cfg *config.Minion) string { return filepath.Join(cfg.CacheDir, "plugin-grains.v1") }

func readPluginGrains(cfg *config.Minion) (*value.Map, error) {
	data, err := os.ReadFile(pluginFile(cfg))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	decoded, err := value.Decode(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", pluginFile(cfg), err)
	}
	kept, _ := decoded.(*value.Map)
	return kept, nil
}

// KeepFromPlugins replaces the grains that plugins gave, for Collect. from holds them by plugin,
// and None for a plugin that failed, which keeps what it last gave.
func KeepFromPlugins(cfg *config.Minion, from *value.Map) (changed bool, err error) {
	old, _ := readPluginGrains(cfg) // What cannot be read is replaced.
	if old.Len()+from.Len() == 0 {
		return false, nil
	}
	kept := value.NewMap(from.Len())
	for plugin, given := range from.All() {
		if given == nil {
			given = old.At(value.Str(plugin))
		}
		kept.Set(plugin, given)
	}
	before, _ := value.Encode(old.Clone()) // It was decoded from this form.
	after, err := value.Encode(kept)
	if err != nil || bytes.Equal(before, after) {
		return false, err
	}
	if err := os.MkdirAll(cfg.CacheDir, 0o700); err != nil {
		return false, err
	}
	return true, files.WriteAtomic(pluginFile(cfg), after, 0o600)
}
