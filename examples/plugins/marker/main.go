// Marker is an example of a plugin in Go. Build it into a tree:
//
//	CGO_ENABLED=0 go build -o /srv/salt/_plugins/marker.linux-amd64 ./examples/plugins/marker
package main

import (
	"errors"
	"io/fs"
	"os"
	"runtime"

	"github.com/natron-cm/natron/plugin"
)

func main() {
	plugin.Plugin{
		Functions: map[string]plugin.Function{"read": plugin.Query("Gives the text of a marker file, or None.", read)},
		States:    map[string]plugin.State{"present": plugin.Define[present]("Makes sure that a marker file names this host.")},
		Grains: func(*plugin.Host) (map[string]any, error) {
			return map[string]any{"marker_platform": runtime.GOOS}, nil
		},
	}.Main()
}

type file struct {
	Name string `json:"name" required:"true" doc:"The file's path."`
}

func read(_ *plugin.Host, f file) (*string, error) {
	data, err := os.ReadFile(f.Name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	text := string(data)
	return &text, err
}

type present struct {
	file
	Prefix string `json:"prefix" default:"\"host \"" doc:"What comes before the host's name."`
}

func (p present) Plan(h *plugin.Host) (plugin.Plan, error) {
	var id string
	if err := h.Call(&id, "grains.get", []any{"id"}, nil); err != nil {
		return plugin.Plan{}, err
	}
	wanted := p.Prefix + id
	old, err := read(h, p.file)
	if err != nil || old != nil && *old == wanted {
		return plugin.Plan{Comment: "The marker is right"}, err
	}
	step := plugin.Step{Changes: map[string]any{"old": old, "new": wanted}, Data: wanted}
	return plugin.Plan{Steps: []plugin.Step{step}, Comment: "Wrote the marker"}, nil
}

func (p present) Apply(_ *plugin.Host, step plugin.Step) error {
	return os.WriteFile(p.Name, []byte(step.Data.(string)), 0o644)
}
