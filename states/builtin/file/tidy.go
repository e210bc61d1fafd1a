package file

import (
	"context"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/files"
	"github.com/natron-cm/natron/internal/text/pyre"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states"
)

// Tidied removes old or large files below a folder. With neither age nor size, it removes all that match.
type Tidied struct {
	Name           string   `arg:"name,required"`                                                  // The folder's absolute path.
	Age            int      `arg:"age"`                                                            // Remove what is at least this many days old.
	Matches        []string `arg:"matches"`                                                        // Regular expressions, of which one must match the start of the name.
	Rmdirs         bool     `arg:"rmdirs"`                                                         // Remove folders too, once they are empty.
	Size           byteSize `arg:"size"`                                                           // Remove what is at least this large: bytes, or such as 10MB or 1GiB.
	Exclude        []string `arg:"exclude"`                                                        // Regular expressions for names to leave.
	FullPathMatch  bool     `arg:"full_path_match"`                                                // Match the whole path, and not the name.
	Followlinks    bool     `arg:"followlinks"`                                                    // Must be False: links are never followed.
	TimeComparison string   `arg:"time_comparison" default:"atime" choices:"atime,mtime,ctime"`    // The time that age goes by.
	Operator       string   `arg:"age_size_logical_operator" default:"OR" choices:"OR,AND,or,and"` // Whether age or size is enough, or both must hold.
	Only           string   `arg:"age_size_only" choices:"age,size"`                               // Go by one of the two alone.
	Rmlinks        bool     `arg:"rmlinks" default:"true"`                                         // If False, links are left.
}

type byteSize int64

// DecodeArg implements args.Decoder. As in Salt, K and KiB are 1024 bytes, and KB is 1000.
func (b *byteSize) DecodeArg(v value.Value, _ string) error {
	text := strings.ToUpper(strings.TrimSpace(value.Str(v)))
	digits := strings.TrimRight(text, "KMGTPIB ")
	number, err := strconv.ParseFloat(digits, 64)
	if err != nil || number < 0 {
		return fmt.Errorf("want a size such as 10MB, not %s", value.Repr(v))
	}
	if unit := strings.TrimSpace(text[len(digits):]); unit != "" {
		base := 1024.0
		if unit[1:] == "B" {
			base = 1000
		}
		number *= math.Pow(base, float64(strings.IndexByte("KMGTP", unit[0])+1))
	}
	*b = byteSize(number)
	return nil
}

// Plan implements states.State.
func (s Tidied) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	top, err := existingFolder(ctx, env.Host, s.Name)
	if err != nil {
		return states.Plan{}, err
	}
	if s.Followlinks {
		return states.Plan{}, errors.New("followlinks is not implemented: a link could lead the removal anywhere")
	}
	wanted, err := matchingStart(s.Matches)
	if err != nil {
		return states.Plan{}, err
	}
	excluded, err := matchingStart(s.Exclude)
	if err != nil {
		return states.Plan{}, err
	}
	var sweep sweep
	_, err = sweep.below(env.Host, top, func(path string, info files.Info) (bool, error) {
		if !s.FullPathMatch {
			path = filepath.Base(path)
		}
		in, inErr := wanted.match(path)
		out, outErr := excluded.match(path)
		return (in || s.Matches == nil) && !out && s.isDue(info), errors.Join(inErr, outErr)
	})
	if err != nil || len(sweep.paths) == 0 {
		return states.Plan{Comment: "Nothing to remove from directory " + top}, err
	}
	comment := fmt.Sprintf("Removed %d files or directories from directory %s", len(sweep.paths), top)
	return Doing(value.MapOf("removed", value.ListOf(sweep.paths)), comment, top+" is set for tidy", sweep.changes...), nil
}

func existingFolder(ctx context.Context, h host.Reader, name string) (string, error) {
	path, err := Path(ctx, h, name)
	if err == nil && !files.IsDir(h, path) {
		err = host.Absentf("%s does not exist or is not a directory", path)
	}
	return path, err
}

func matchingStart(expressions []string) (p patterns, err error) {
	p.fromStart = true
	for _, expression := range expressions {
		re, err := pyre.Compile(expression, 0)
		if err != nil {
			return p, err
		}
		p.expressions = append(p.expressions, re)
	}
	return p, nil
}

func (s *Tidied) isDue(info files.Info) bool {
	if info.IsDir() && !s.Rmdirs || info.IsLink() && !s.Rmlinks {
		return false
	}
	when := info.Accessed
	switch s.TimeComparison {
	case "mtime":
		when = info.Modified
	case "ctime":
		when = info.Changed
	}
	var tests []bool
	if s.Age > 0 && s.Only != "size" {
		year, month, day := time.Now().Date()
		tests = append(tests, when.Before(time.Date(year, month, day-s.Age+1, 0, 0, 0, 0, time.Local)))
	}
	if s.Size > 0 && s.Only != "age" {
		tests = append(tests, info.IsRegular() && info.Size >= int64(s.Size))
	}
	return countTrue(tests...) == len(tests) || strings.EqualFold(s.Operator, "or") && countTrue(tests...) > 0
}

// sweep collects removals from the bottom up. A folder goes only if all that is in it does.
type sweep struct {
	paths   []string
	changes []files.Change
}

func (s *sweep) add(path string) {
	s.paths, s.changes = append(s.paths, path), append(s.changes, files.RemoveOne(path))
}

func (s *sweep) below(h host.Reader, folder string, unwanted func(path string, info files.Info) (bool, error)) (emptied bool, err error) {
	entries, err := files.ReadDir(h, folder)
	emptied = true
	for i := 0; i < len(entries) && err == nil; i++ {
		path, goes := filepath.Join(folder, entries[i].Name), true
		if entries[i].IsDir() {
			goes, err = s.below(h, path, unwanted)
		}
		if goes && err == nil {
			goes, err = unwanted(path, entries[i].Info)
		}
		if goes {
			s.add(path)
		}
		emptied = emptied && goes
	}
	return emptied, err
}

// Pruned removes a folder that is empty, and fails if it is not.
type Pruned struct {
	Name         string `arg:"name,required"` // The folder's absolute path.
	Recurse      bool   `arg:"recurse"`       // First remove the empty folders below it.
	IgnoreErrors bool   `arg:"ignore_errors"` // As recurse, and folders that are not empty are no error.
	OlderThan    int    `arg:"older_than"`    // Remove only folders that last changed this many days ago.
}

// Plan implements states.State.
func (s Pruned) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	top, err := Path(ctx, env.Host, s.Name)
	if err != nil {
		return states.Plan{}, err
	}
	info, _, err := files.Look(env.Host, top)
	if !info.IsDir() {
		return states.Plan{Comment: "Directory " + top + " is not present"}, err
	}
	recurse := s.Recurse || s.IgnoreErrors
	isOld := func(info files.Info) bool {
		return s.OlderThan <= 0 || info.Modified.Before(time.Now().AddDate(0, 0, -s.OlderThan))
	}
	var sweep sweep
	emptied, err := sweep.below(env.Host, top, func(_ string, info files.Info) (bool, error) { return recurse && info.IsDir() && isOld(info), nil })
	if emptied && isOld(info) {
		sweep.add(top)
	}
	plan := states.Plan{Comment: "Nothing to remove under " + top}
	switch {
	case len(sweep.paths) == 0:
	case recurse:
		deleted := value.ListOf(slices.Sorted(slices.Values(sweep.paths)))
		plan = Doing(value.MapOf("deleted", deleted), "Recursively removed empty directories under "+top, "Empty directories under "+top+" are set for removal", sweep.changes...)
	default:
		plan = Doing(value.MapOf("deleted", top), "Removed directory "+top, "Directory "+top+" is set for removal", sweep.changes...)
	}
	if !emptied && isOld(info) && !s.IgnoreErrors {
		plan.Failure = fmt.Errorf("Failed to remove directory %s: it is not empty", top)
	}
	return plan, err
}
