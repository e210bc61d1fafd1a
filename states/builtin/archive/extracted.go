// Package archive holds the archive.extracted state type.
package archive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/archive"
	"github.com/natron-cm/natron/internal/host/files"
	"github.com/natron-cm/natron/internal/tree/source"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states"
	"github.com/natron-cm/natron/states/builtin/file"
)

// Types lists the state types.
func Types() []states.Type { return []states.Type{states.Define[Extracted]("archive.extracted")} }

// Extracted makes sure that the members of a tar or zip archive exist in a folder. It unpacks
// the archive if any is missing, and never writes outside the folder.
type Extracted struct {
	Name   string      `arg:"name,required"`   // The folder's absolute path.
	Source value.Value `arg:"source,required"` // The archive's URL or path, or a list of which the first that exists is used.
	file.Download
	SourceHashUpdate    bool       `arg:"source_hash_update"`     // Unpack also if the files there came from another archive.
	SkipFilesListVerify bool       `arg:"skip_files_list_verify"` // Look for no missing members if this archive was the last one unpacked.
	Password            string     `arg:"password,secret"`        // For a zip archive.
	Options             file.Words `arg:"options"`                // tar's --strip-components, --exclude, --no-same-owner, and the members to unpack.
	Force               bool       `arg:"force"`                  // Remove what has a member's name and is of another type.
	Overwrite           bool       `arg:"overwrite"`              // Unpack on every run.
	Clean               bool       `arg:"clean"`                  // Before unpacking, remove the archive's top-level paths.
	CleanParent         bool       `arg:"clean_parent"`           // Before unpacking, remove the whole folder.
	file.Owner
	IfMissing          string    `arg:"if_missing"`                      // Do nothing if this path exists.
	TrimOutput         trimLimit `arg:"trim_output"`                     // The most files to report; True means 100.
	ExtractPerms       bool      `arg:"extract_perms" default:"true"`    // If False, a zip archive's modes are not used.
	EnforceToplevel    bool      `arg:"enforce_toplevel" default:"true"` // Refuse an archive that is not all in one folder.
	EnforceOwnershipOn string    `arg:"enforce_ownership_on"`            // The path that gets user and group, in place of the top-level ones.
	ArchiveFormat      string    `arg:"archive_format"`                  // tar or zip; follows from the source's name if unset.
	Keep               *bool     `arg:"keep"`                            // An older name for keep_source.
	_                  struct{}  `inert:"list_options,use_cmd_unzip" unsupported:"signature,source_hash_sig,signed_by_any,signed_by_all,keyring,gnupghome,sig_backend"`
}

type trimLimit int

// DecodeArg implements args.Decoder.
func (t *trimLimit) DecodeArg(v value.Value, _ string) error {
	if on, isFlag := v.(bool); isFlag {
		if on {
			*t = 100
		}
		return nil
	}
	limit, err := strconv.Atoi(value.Str(v))
	if *t = trimLimit(limit); err != nil {
		return fmt.Errorf("want True, False or a number, not %s", value.Repr(v))
	}
	return nil
}

// Check implements states.Checker.
func (s Extracted) Check(kernel string) diag.List { return s.GroupProblems(kernel, s.Name) }

// Plan implements states.State.
func (s Extracted) Plan(ctx context.Context, env states.Env) (plan states.Plan, err error) {
	x := extraction{Extracted: &s, h: env.Host, owners: map[writtenOwner]files.Info{}}
	if x.target, err = file.Path(ctx, env.Host, s.Name); err != nil {
		return plan, err
	}
	if err := x.check(ctx); err != nil {
		return plan, err
	}
	if s.IfMissing != "" && files.Exists(env.Host, s.IfMissing) {
		return states.Plan{Comment: "Path " + s.IfMissing + " exists"}, nil
	}
	if x.owner, err = s.Attributes(ctx, env.Host, nil); err != nil {
		return plan, err
	}
	spec := s.Spec(s.Source, "")
	spec.CheckTree, spec.Discard = true, spec.Discard || s.Keep != nil && !*s.Keep
	if x.from, err = source.Find(ctx, env.Scope, spec); err != nil {
		return plan, err
	}
	if err := x.identify(ctx); err != nil {
		return plan, err
	}
	x.ledger = readLedger(env.Config.CacheDir, x.target)
	return x.plan(ctx)
}

// extraction is one planning of an Extracted.
type extraction struct {
	*Extracted
	h        host.Reader
	target   string
	owner    files.Attributes
	from     *source.File
	options  options
	archive  archive.Archive // Its content is set by fetch.
	fetched  bool
	identity string
	ledger   *ledger
	members  []archive.Member
	owners   map[writtenOwner]files.Info // Looking up a name that is not local runs a program.
}

func (x *extraction) check(ctx context.Context) (err error) {
	for _, path := range []*string{&x.IfMissing, &x.EnforceOwnershipOn} {
		if *path == "" {
			continue
		}
		if *path, err = file.Path(ctx, x.h, *path); err != nil {
			return err
		}
	}
	switch {
	case x.Clean && x.CleanParent:
		return errors.New("Only one of 'clean' and 'clean_parent' can be set to True")
	case x.CleanParent && x.target == filepath.Dir(x.target):
		return fmt.Errorf("Refusing to remove %s", x.target)
	case x.EnforceOwnershipOn != "" && !files.Within(x.target, x.EnforceOwnershipOn):
		return fmt.Errorf("Value for 'enforce_ownership_on' must be within %s", x.target)
	case files.Exists(x.h, x.target) && !files.IsDir(x.h, x.target):
		return fmt.Errorf("%s exists and is not a directory", x.target)
	}
	return nil
}

// identify settles the format and options, and names the archive by its hash. A given hash saves a download.
func (x *extraction) identify(ctx context.Context) (err error) {
	switch format := cmp.Or(strings.ToLower(x.ArchiveFormat), archive.FormatOf(x.from.Name())); {
	case format == "":
		return errors.New("Could not guess archive_format from the source's name: set it to tar or zip")
	case format != "tar" && format != "zip":
		return fmt.Errorf("The archive_format %s is not implemented: only tar and zip are", format)
	case format == "tar" && x.Password != "":
		return errors.New("The 'password' argument is only supported for zip archives")
	default:
		x.archive.IsZip = format == "zip"
	}
	if x.options, err = parseOptions(x.Options, x.archive.IsZip); err != nil {
		return err
	}
	x.archive.Password, x.archive.Selection = x.Password, x.options.Selection
	hash, err := x.from.WantedHash(ctx)
	if err == nil && hash == nil {
		if err = x.fetch(ctx); err == nil {
			hash = new(source.Hash)
			*hash, err = source.HashOf(ctx, "sha256", x.archive.Content)
		}
	}
	if err == nil {
		x.identity = fmt.Sprintf("%s %d %q %q", hash.Digest, x.options.Strip, x.options.Include, x.options.Exclude)
	}
	return err
}

func (x *extraction) fetch(ctx context.Context) (err error) {
	if !x.fetched {
		x.archive.Content, err = x.from.Content(ctx)
		x.fetched = true
	}
	return err
}

// list reads the members from the archive itself.
func (x *extraction) list(ctx context.Context) (err error) {
	if err := x.fetch(ctx); err != nil {
		return err
	}
	if x.members, err = x.archive.List(ctx); err != nil {
		return fmt.Errorf("%s: %w", x.from, err)
	}
	if len(x.members) == 0 {
		return fmt.Errorf("There are no files to extract in %s", x.from)
	}
	return nil
}

func (x *extraction) plan(ctx context.Context) (plan states.Plan, err error) {
	x.members = x.ledger.members(x.identity)
	known := x.members != nil
	if known && x.SkipFilesListVerify && !x.Overwrite {
		return states.Plan{Comment: fmt.Sprintf("Archive %s is the one that was last extracted", x.from)}, nil
	}
	if !known {
		if err := x.list(ctx); err != nil {
			return plan, err
		}
	}
	if err := x.checkToplevel(); err != nil {
		return plan, err
	}
	found, err := x.survey()
	if err != nil {
		return plan, err
	}
	stale := !known && x.ledger.cameFromAnother(x.members)
	if found.missing || len(found.misfits) > 0 || x.Overwrite || stale && x.SourceHashUpdate {
		if known { // The ledger has only names and kinds.
			if err := x.list(ctx); err != nil {
				return plan, err
			}
		}
		return x.planUnpacking(ctx, found)
	}
	if !known && !stale {
		if err := x.ledger.record(x.identity, x.members); err != nil {
			return plan, err
		}
	}
	return x.planOwnership()
}
