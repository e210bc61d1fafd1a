package status

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/host/argv"
	"github.com/natron-cm/natron/internal/host/command"
	"github.com/natron-cm/natron/internal/text/pyre"
	"github.com/natron-cm/natron/internal/value"
)

func checkAbsolute(path string) error {
	if !filepath.IsAbs(path) {
		return fmt.Errorf("%q is not an absolute path", path)
	}
	return nil
}

// BlockIDs returns the UUID, type and other attributes of block devices, as Linux's blkid finds them.
type BlockIDs struct {
	Device string `arg:"device"` // Only this device's.
	Token  string `arg:"token"`  // Only those of the devices that have this, such as TYPE=ext4.
}

func (f BlockIDs) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	if onWindows {
		return nil, errNotOnWindows
	}
	const noneFound = 2
	if err := checkAbsolute(f.Device); f.Device != "" && err != nil {
		return nil, err
	}
	result, err := s.Host.Query(ctx, argv.Of("blkid", "-o", "export").Option("-t", f.Token).If(f.Device != "", f.Device).Tool())
	if err == nil && result.Code != noneFound {
		err = result.Err()
	}
	all, device := value.NewMap(0), value.NewMap(0)
	unescape := strings.NewReplacer(`\\`, `\`, `\`, "")
	for line := range strings.Lines(result.Stdout) {
		if key, text, found := strings.Cut(unescape.Replace(strings.TrimSuffix(line, "\n")), "="); key == "DEVNAME" {
			device = value.NewMap(0)
			all.Set(text, device)
		} else if found {
			device.Set(key, text)
		}
	}
	return all, err
}

// PathUsage returns the total, used and free bytes of the file system that holds a path.
type PathUsage struct {
	Path string `arg:"path,required"` // An absolute path.
}

func (f PathUsage) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	if onWindows {
		return windowsPathUsage(f.Path)
	}
	if err := checkAbsolute(f.Path); err != nil {
		return nil, err
	}
	volumes, err := df(ctx, s, f.Path)
	if err != nil {
		return nil, err
	} else if len(volumes) == 0 {
		return nil, fmt.Errorf("df knows of no file system at %s", f.Path)
	}
	total, used, free := number(volumes[0].figures[0])<<10, number(volumes[0].figures[1])<<10, number(volumes[0].figures[2])<<10
	return value.MapOf("total", total, "used", used, "free", free, "percent", percentage(used, used+free)), nil
}

// Sessions lists who is logged in, and what they run, as w does.
type Sessions struct{}

func (Sessions) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	if onWindows {
		return nil, errNotOnWindows
	}
	out, err := s.Host.Output(ctx, command.Tool("w"))
	return parseSessions(out), err
}

// parseSessions goes by the heading, as systems differ in their columns.
func parseSessions(out string) *value.List {
	sessions := value.NewList()
	var columns []string
	for line := range strings.Lines(out) {
		fields := strings.Fields(line)
		if len(columns) == 0 && len(fields) > 0 && fields[0] == "USER" {
			columns = strings.Fields(strings.ToLower(strings.ReplaceAll(line, "@", "")))
		} else if last := len(columns) - 1; last > 0 && len(fields) > last {
			session := value.NewMap(len(columns))
			for i, text := range append(fields[:last:last], strings.Join(fields[last:], " ")) {
				session.Set(columns[i], text)
			}
			sessions.Append(session)
		}
	}
	return sessions
}

// PSAux returns a regular expression, the lines of ps aux that it is found in, and their number.
type PSAux struct {
	Pattern string `arg:"name,required"` // The regular expression.
}

func (f PSAux) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	if onWindows {
		return nil, errNotOnWindows
	}
	pattern, err := pyre.Compile(f.Pattern, 0)
	if err != nil {
		return nil, err
	}
	out, err := s.Host.Output(ctx, command.Tool("ps", "auxww"))
	lines := value.NewList()
	for line := range strings.SplitSeq(out, "\n") {
		found, err := pattern.Search(line)
		if err != nil {
			return nil, err
		}
		if fields := strings.Fields(line); found != nil && len(fields) > 1 && number(fields[1]) != os.Getpid() {
			lines.Append(line)
		}
	}
	return value.NewList(f.Pattern, lines, fmt.Sprintf("%d occurence(s).", lines.Len())), err //nolint:misspell // As Salt spells it.
}
