package file

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/files"
	"github.com/natron-cm/natron/internal/host/windows/security"
	"github.com/natron-cm/natron/states/builtin/windows/access"
)

// This file holds what the arguments mean on Windows.

const onWindows = runtime.GOOS == "windows"

// attributesWith is Attributes for a state that also takes the win_* arguments.
func (o Owner) attributesWith(ctx context.Context, h host.Reader, mode *args.Mode, win access.Salt, k security.Kind) (files.Attributes, error) {
	if onWindows {
		return o.withAccess(h, win, k)
	}
	return o.Attributes(ctx, h, mode)
}

func (o Owner) withAccess(h host.Reader, win access.Salt, k security.Kind) (files.Attributes, error) {
	win.WinOwner = cmp.Or(win.WinOwner, o.User)
	policy, err := win.Policy(h, k)
	return withPolicy(files.Attributes{}, policy), err
}

func withPolicy(a files.Attributes, p security.Policy) files.Attributes {
	if a.Access = nil; p.Parts() != 0 {
		a.Access = &p
	}
	return a
}

func ownerOnly(a files.Attributes) files.Attributes {
	if a.Mode = nil; a.Access != nil {
		return withPolicy(a, security.Policy{Owner: a.Access.Owner})
	}
	return a
}

// inheriting gives the attributes of what is below a folder that has a: its owner, and its entries by inheritance.
func inheriting(a files.Attributes) files.Attributes {
	if a.Access == nil {
		return a
	}
	below := security.Policy{Owner: a.Access.Owner}
	if !a.Access.DACL.IsZero() {
		below.DACL.Inheritance = security.Enabled
	}
	return withPolicy(a, below)
}

// checkNames refuses a source whose names Windows would take for others.
func (l listing) checkNames() error {
	if !onWindows {
		return nil
	}
	byKey := map[string]string{}
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(l.folders)), slices.Sorted(maps.Keys(l.leaves))) {
		if err := files.CheckNames(name); err != nil {
			return fmt.Errorf("%s in the source: %w", name, err)
		}
		if other, taken := byKey[files.Key(name)]; taken {
			return fmt.Errorf("The source has both %s and %s, which are one name on Windows", other, name)
		}
		byKey[files.Key(name)] = name
	}
	return nil
}

// ExpandPercent replaces each %NAME% that is set, on Windows.
func ExpandPercent(path string) string {
	before, rest, _ := strings.Cut(path, "%")
	name, after, closed := strings.Cut(rest, "%")
	if !onWindows || !closed {
		return path
	}
	if text, set := os.LookupEnv(name); set {
		return before + text + ExpandPercent(after)
	}
	return before + "%" + name + ExpandPercent("%"+after)
}

// isForWindows is false for a path such as /etc/motd, though the validator tries it on every kernel.
func isForWindows(kernel, path string) bool {
	return kernel == "Windows" && (strings.IndexByte(path, ':') == 1 || strings.HasPrefix(path, `\\`) ||
		onWindows && (strings.HasPrefix(path, "//") || strings.HasPrefix(path, "~")))
}

// GroupProblems warns that Windows has no use for the group of the file at path.
func (o Owner) GroupProblems(kernel, path string) diag.List {
	if o.Group == "" || !isForWindows(kernel, path) {
		return nil
	}
	return diag.List{diag.Warningf(diag.Pos{}, "group is ignored on Windows").WithHelp("win_acl.managed sets a primary group")}
}

// checkWith adds to GroupProblems what is said of a mode: an error where Salt refuses one, and a warning where it ignores one.
func (o Owner) checkWith(kernel, path string, hasMode bool, report func(diag.Pos, string, ...any) *diag.Diagnostic) diag.List {
	problems := o.GroupProblems(kernel, path)
	if hasMode && isForWindows(kernel, path) {
		problems = append(problems, report(diag.Pos{}, "a mode is not supported on Windows").WithHelp("use win_perms, or win_acl.managed"))
	}
	return problems
}

func windowsProblems(kernel string, win access.Salt, k security.Kind) diag.List {
	if kernel != "Windows" {
		return nil
	}
	return win.Problems(k)
}

// Check implements states.Checker.
func (s Managed) Check(kernel string) diag.List {
	problems := s.checkWith(kernel, s.Name, s.DirMode != nil, diag.Warningf)
	if s.Mode != nil {
		problems = s.checkWith(kernel, s.Name, true, diag.Errorf)
	}
	return append(problems, windowsProblems(kernel, s.Salt, security.File)...)
}

// Check implements states.Checker.
func (s Recurse) Check(kernel string) diag.List {
	return append(s.checkWith(kernel, s.Name, s.DirMode != nil || s.FileMode != nil, diag.Errorf), windowsProblems(kernel, s.Salt, security.Folder)...)
}

// Check implements states.Checker.
func (s Directory) Check(kernel string) diag.List {
	return append(s.checkWith(kernel, s.Name, cmp.Or(s.Mode, s.DirMode, s.FileMode) != nil, diag.Warningf), windowsProblems(kernel, s.Salt, security.Folder)...)
}

// Check implements states.Checker.
func (s Symlink) Check(kernel string) diag.List {
	return append(s.checkWith(kernel, s.Name, s.Mode != nil, diag.Warningf), windowsProblems(kernel, s.Salt, security.Folder)...)
}

// Check implements states.Checker.
func (s Hardlink) Check(kernel string) diag.List {
	return s.checkWith(kernel, s.Name, s.DirMode != nil, diag.Warningf)
}

// Check implements states.Checker.
func (s Copy) Check(kernel string) diag.List {
	return s.checkWith(kernel, s.Name, cmp.Or(s.Mode, s.DirMode) != nil, diag.Warningf)
}

// Check implements states.Checker.
func (s Serialize) Check(kernel string) diag.List {
	return s.checkWith(kernel, s.Name, s.Mode != nil, diag.Warningf)
}

// Check implements states.Checker.
func (s Line) Check(kernel string) diag.List {
	return s.checkWith(kernel, s.Name, s.FileMode != nil, diag.Warningf)
}
