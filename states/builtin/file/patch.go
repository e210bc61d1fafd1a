package file

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/command"
	"github.com/natron-cm/natron/internal/host/files"
	"github.com/natron-cm/natron/internal/tree/source"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states"
)

// Patch applies a patch to a file or folder with the patch program, unless it has been applied.
// If it would not apply cleanly, nothing is changed.
type Patch struct {
	Name   string      `arg:"name,required"`   // The absolute path of the file or folder.
	Source value.Value `arg:"source,required"` // The patch's URL or path, or a list of which the first that exists is used.
	Download
	Templating
	Options    Words  `arg:"options"`     // Further options for the program.
	RejectFile string `arg:"reject_file"` // Where to keep the parts that do not apply to a file.
	Strip      *int   `arg:"strip"`       // For a folder, how many leading names to drop from the patch's paths.
}

// patching runs the program on one target.
type patching struct {
	options []string // Ending with the target.
	patch   []byte
}

func (p patching) spec(options ...string) command.Spec {
	spec := command.Tool(slices.Concat([]string{"patch", "--force"}, options, p.options)...)
	spec.Stdin = bytes.NewReader(p.patch)
	return spec
}

var errUnclean = errors.New("Patch would not apply cleanly, no changes made")

// isApplied tries both directions exactly before it tries either with fuzz,
// which could apply an addition a second time.
func (p patching) isApplied(ctx context.Context, h host.Reader) (applied bool, forward command.Result, err error) {
	for _, fuzz := range [][]string{{"--dry-run", "--fuzz=0"}, {"--dry-run", "--fuzz=1"}, {"--dry-run"}} {
		if forward, err = h.Query(ctx, p.spec(fuzz...)); err != nil || forward.Code == 0 {
			return false, forward, err
		}
		if reverse, err := h.Query(ctx, p.spec(append(fuzz, "--reverse")...)); err != nil || reverse.Code == 0 {
			return true, forward, err
		}
	}
	return false, forward, fmt.Errorf("%w\n%s", errUnclean, strings.TrimSpace(forward.Stdout+forward.Stderr))
}

// Plan implements states.State.
func (s Patch) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	for _, option := range s.Options {
		if slices.ContainsFunc([]string{"-N", "--forward", "-r", "--reject-file", "-o", "--output"}, func(own string) bool { return strings.HasPrefix(option, own) }) {
			return states.Plan{}, fmt.Errorf("The option %s is not allowed", option)
		}
	}
	t, err := targetNamed(ctx, env.Host, s.Name)
	if err == nil && !t.found {
		err = host.Absentf("%s does not exist", s.Name)
	}
	if err != nil {
		return states.Plan{}, err
	}
	spec := s.Spec(s.Source, "")
	spec.Template, spec.Vars = s.engine(), s.addTo(value.NewMap(0))
	content, err := source.Fetch(ctx, env.Scope, spec)
	if err != nil {
		return states.Plan{}, err
	}
	p := patching{options: slices.Clone(s.Options)}
	if p.patch, err = content.Read(ctx); err != nil {
		return states.Plan{}, err
	}
	if t.info.IsDir() {
		return s.planFolder(ctx, env.Host, t.path, p)
	}
	return s.planFile(ctx, env.Host, t, p)
}

const (
	patchDone     = "Patch successfully applied"
	patchPending  = "The patch would be applied"
	patchNeedless = "Patch was already applied"
)

func patchChanges(r command.Result) *value.Map {
	return value.MapOf("pid", r.PID, "retcode", r.Code, "stdout", strings.TrimSpace(r.Stdout), "stderr", strings.TrimSpace(r.Stderr))
}

func (s *Patch) planFolder(ctx context.Context, h host.Reader, folder string, p patching) (states.Plan, error) {
	if s.RejectFile != "" {
		return states.Plan{}, errors.New("reject_file is not implemented for a folder")
	}
	if s.Strip != nil {
		p.options = append(p.options, "-p"+strconv.Itoa(*s.Strip))
	}
	p.options = append(p.options, "--directory="+folder)
	if _, err := os.Stat(folder); files.IsMissing(err) { // The program sees no folder that a dry run has only foreseen.
		return Doing(value.NewMap(0), patchDone, patchPending), nil
	}
	applied, trial, err := p.isApplied(ctx, h)
	if applied || err != nil {
		return states.Plan{Comment: patchNeedless}, err
	}
	plan := states.Plan{Comment: patchDone, Pending: patchPending}
	plan.AddReporting(patchChanges(trial), func(ctx context.Context, w host.Writer) (states.Outcome, error) {
		result, err := w.Run(ctx, p.spec())
		return states.Outcome{Changes: patchChanges(result)}, errors.Join(err, result.Err())
	})
	return plan, nil
}

// planFile patches a copy, so that the file itself is replaced in one step.
func (s *Patch) planFile(ctx context.Context, h host.Reader, t target, p patching) (plan states.Plan, err error) {
	h.Defaults.RunAs = "" // The copy is the minion's own.
	scratch, err := os.MkdirTemp("", "natron-patch-")
	if err != nil {
		return plan, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(scratch)) }()
	copied, rejects := filepath.Join(scratch, filepath.Base(t.path)), filepath.Join(scratch, filepath.Base(t.path)+".rej")
	if err := files.Store(ctx, copied, t.content(h), 0o600); err != nil {
		return plan, err
	}
	p.options = append(p.options, copied)
	applied, _, failure := p.isApplied(ctx, h)
	if applied || failure != nil && (s.RejectFile == "" || !errors.Is(failure, errUnclean)) {
		return states.Plan{Comment: patchNeedless}, failure
	}
	result, err := h.Query(ctx, p.spec("--reject-file="+rejects))
	if err != nil {
		return plan, err
	}
	result.Stdout = strings.ReplaceAll(result.Stdout, copied, t.path)
	if failure != nil {
		rejected, err := os.ReadFile(rejects)
		plan = Doing(value.NewMap(0), "", "", files.Put(s.RejectFile, files.Bytes(rejected), files.Attributes{}))
		plan.Failure = failure
		return plan, err
	}
	patched, err := os.ReadFile(copied)
	return Doing(patchChanges(result), patchDone, patchPending, files.Put(t.path, files.Bytes(patched), files.Attributes{})), errors.Join(result.Err(), err)
}
