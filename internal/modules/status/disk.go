package status

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/host/command"
	"github.com/natron-cm/natron/internal/value"
)

// volume is a line of df.
type volume struct {
	device, mount string
	figures       []string // Size, used, available and percentage, of blocks or of inodes.
}

// df goes on past a file system that it cannot read, and so does this.
func df(ctx context.Context, s *call.Scope, arguments ...string) ([]volume, error) {
	if onWindows {
		return windowsVolumes()
	}
	result, err := s.Host.Query(ctx, command.Tool(append([]string{"df", "-P", "-k"}, arguments...)...))
	if err != nil {
		return nil, err
	}
	if result.Stdout == "" {
		return nil, result.Err()
	}
	// A BSD's df gives the inodes after the blocks, without their total.
	appended := runtime.GOOS != "linux" && slices.Contains(arguments, "-i")
	return parseDF(result.Stdout, appended), nil
}

func parseDF(text string, inodesAppended bool) (volumes []volume) {
	for line := range strings.Lines(text) {
		fields := strings.Fields(line)
		// Both the device and the mount point can hold spaces.
		last := slices.IndexFunc(fields, func(field string) bool {
			return field == "-" || isNumber(strings.TrimSuffix(field, "%")) && !isNumber(field)
		})
		if last < 4 || last+1 == len(fields) {
			continue
		}
		v := volume{device: strings.Join(fields[:last-3], " "), figures: fields[last-3 : last+1]}
		rest := fields[last+1:]
		if inodesAppended && len(rest) > 3 {
			v.figures, rest = append([]string{strconv.Itoa(number(rest[0]) + number(rest[1]))}, rest[:3]...), rest[3:]
		}
		v.mount = strings.Join(rest, " ")
		volumes = append(volumes, v)
	}
	return volumes
}

func number(text string) int {
	n, _ := strconv.Atoi(text)
	return n
}

// Flags is the argument of disk.usage and disk.inodeusage.
type Flags struct {
	Flags string `arg:"args"` // Letters for df: a for all file systems, l for local ones only.
}

func (f Flags) table(ctx context.Context, s *call.Scope, columns [4]string, arguments ...string) (value.Value, error) {
	if strings.Trim(f.Flags, "alkP") != "" {
		return nil, fmt.Errorf("args can hold a and l, not %q", f.Flags)
	}
	volumes, err := df(ctx, s, append(arguments, "-P"+f.Flags)...)
	byMount := value.NewMap(len(volumes))
	for _, v := range volumes {
		row := value.MapOf("filesystem", v.device)
		for i, column := range columns {
			if row.Set(column, v.figures[i]); onWindows && isNumber(v.figures[i]) {
				row.Set(column, number(v.figures[i]))
			}
		}
		byMount.Set(v.mount, row)
	}
	return byMount, err
}

// Usage returns the space of each file system, by mount point, as df gives it.
type Usage struct{ Flags }

func (f Usage) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	return f.table(ctx, s, [4]string{"1K-blocks", "used", "available", "capacity"})
}

// InodeUsage returns the inodes of each file system, by mount point.
type InodeUsage struct{ Flags }

func (f InodeUsage) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	if onWindows {
		return nil, errNotOnWindows
	}
	return f.table(ctx, s, [4]string{"inodes", "used", "free", "use"}, "-i")
}

// Percent returns how full each file system is, such as 42%.
type Percent struct {
	Mount string `arg:"args"` // Give only this mount point's.
}

func (f Percent) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	volumes, err := df(ctx, s)
	byMount := value.NewMap(len(volumes))
	for _, v := range volumes {
		byMount.Set(v.mount, v.figures[3])
	}
	if err != nil || f.Mount == "" {
		return byMount, err
	}
	if !byMount.Has(f.Mount) {
		return nil, fmt.Errorf("%s is not a mount point", f.Mount)
	}
	return byMount.At(f.Mount), nil
}

// DiskUsage returns the available and total bytes of file systems. On Windows it is ps.disk_usage.
type DiskUsage struct {
	Selected []string `arg:"*"`    // Paths, and types of file system such as ext4. All if none is given.
	Path     string   `arg:"path"` // On Windows, the one folder to measure; C:\ if unset.
}

func (f DiskUsage) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	if f.Path != "" {
		f.Selected = append(f.Selected, f.Path)
	}
	if onWindows && len(f.Selected) > 1 {
		return nil, fmt.Errorf("more than one path: %w", errNotOnWindows)
	} else if onWindows {
		return windowsPathUsage(cmp.Or(strings.Join(f.Selected, ""), `C:\`))
	}
	if len(f.Selected) == 0 {
		f.Selected = []string{""}
	}
	usage := value.NewMap(0)
	for _, selected := range f.Selected {
		arguments, isPath := []string{"-t", selected}, strings.HasPrefix(selected, "/")
		if isPath || selected == "" {
			arguments = []string{cmp.Or(selected, "-a")}
		}
		volumes, err := df(ctx, s, arguments...)
		if err != nil {
			return nil, err
		}
		for _, v := range volumes {
			if isPath {
				v.mount = selected
			}
			usage.Set(v.mount, value.MapOf("available", number(v.figures[2])<<10, "total", number(v.figures[0])<<10))
		}
	}
	return usage, nil
}
