package file

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/host/files"
	"github.com/natron-cm/natron/internal/host/windows/security"
	"github.com/natron-cm/natron/internal/tree/source"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states"
	"github.com/natron-cm/natron/states/builtin/windows/access"
)

// Managed makes sure that a file has the given content, owner and mode. The file is replaced
// in one step. With no source and no contents, it only has to exist.
type Managed struct {
	Name   string      `arg:"name,required"` // The file's absolute path.
	Source value.Value `arg:"source"`        // A salt://, http(s):// or file:// URL or a path, or a list of which the first that exists is used.
	Download
	Owner
	Mode *Mode `arg:"mode"` // Octal permissions, or keep for the source's.
	Templating
	Inline
	Encoding
	Vetting
	Makedirs       bool       `arg:"makedirs"`                              // Create missing parent folders.
	DirMode        *args.Mode `arg:"dir_mode"`                              // The mode of those folders; follows from mode if unset.
	Replace        bool       `arg:"replace" default:"true"`                // If False, an existing file keeps its content.
	Create         bool       `arg:"create" default:"true"`                 // If False, a missing file is left missing.
	Backup         Suffix     `arg:"backup"`                                // With minion, replaced files are kept in the cache folder.
	ShowChanges    bool       `arg:"show_changes|show_diff" default:"true"` // If False, no diff is shown.
	FollowSymlinks bool       `arg:"follow_symlinks" default:"true"`        // If False, a link at name is replaced by a file.
	Extra          *value.Map `arg:"**"`                                    // Further template variables.
	access.Salt
	_ struct{} `unsupported:"attrs,selinux,signature,source_hash_sig,signed_by_any,signed_by_all,keyring,gnupghome,sig_backend,new_check_cmd"`
	_ struct{} `unsupported:"new_file_diff,ignore_ordering,ignore_whitespace,ignore_comment_characters"`
}

// Download holds the arguments that say how a source is fetched and checked.
type Download struct {
	SourceHash     args.Text `arg:"source_hash"`                // A digest, type=digest, or the URL of a file of digests.
	SourceHashName string    `arg:"source_hash_name"`           // The name to look for in a file of digests.
	SkipVerify     bool      `arg:"skip_verify"`                // Take a download without checking a hash.
	UseETag        bool      `arg:"use_etag"`                   // Take a download without a hash, fetching it again when its ETag changes.
	VerifySSL      bool      `arg:"verify_ssl" default:"true"`  // If False, any TLS certificate is accepted.
	KeepSource     bool      `arg:"keep_source" default:"true"` // If False, no download is left in the cache.
}

// Spec describes a source for the file at target.
func (d Download) Spec(from value.Value, target string) source.Spec {
	return source.Spec{
		Source: from, Hash: string(d.SourceHash), HashName: d.SourceHashName, Target: target,
		SkipVerify: d.SkipVerify, UseETag: d.UseETag, Insecure: !d.VerifySSL, Discard: !d.KeepSource,
	}
}

// Plan implements states.State.
func (s Managed) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	if err := s.check(); err != nil {
		return states.Plan{}, err
	}
	path, err := Path(ctx, env.Host, s.Name)
	if err != nil {
		return states.Plan{}, err
	}
	p := placement{secrets: env.Secrets, owner: s.Owner, makedirs: s.Makedirs, showChanges: s.ShowChanges, vetting: s.Vetting}
	if p.target, err = findTarget(env.Host, path, s.FollowSymlinks); err != nil {
		return states.Plan{}, err
	}
	if !s.Create && !p.found {
		return unchanged("File " + s.Name + " is not present and is not set for creation")
	}
	if err := p.refuseUnlessReplaceable(); err != nil {
		return states.Plan{}, err
	}
	if p.attributes, err = s.attributesWith(ctx, env.Host, s.Mode.given(), s.Salt, security.File); err != nil {
		return states.Plan{}, err
	}
	p.parents = searchable(p.attributes, s.DirMode)
	warnings := p.keepBackups(env, s.Backup)
	u, err := s.update(ctx, env, &p)
	plan := u.plan(s.Name)
	plan.Warnings = warnings
	if s.Extra.Has("file_mode") {
		plan.Warnings = append(plan.Warnings, "The 'file_mode' argument does not set the file's permissions; 'mode' does.")
	}
	return plan, err
}

func (s *Managed) check() error {
	switch inline := s.Inline.count(); {
	case inline > 0 && value.Truthy(s.Source):
		return errors.New("'source' cannot be used in combination with 'contents', 'contents_pillar', or 'contents_grains'")
	case inline > 0 && s.Mode.isKeep():
		return errors.New("'mode: keep' cannot be used in combination with 'contents', 'contents_pillar', or 'contents_grains'")
	case strings.HasSuffix(filepath.ToSlash(s.Name), "/"):
		return fmt.Errorf("Specified file %s ends in a slash, so it names a directory", s.Name)
	case inline > 1:
		return errors.New("Only one of 'contents', 'contents_pillar', and 'contents_grains' is permitted")
	}
	return nil
}

func (s *Managed) update(ctx context.Context, env states.Env, p *placement) (update, error) {
	inline, sourced := s.Inline.count() > 0, value.Truthy(s.Source)
	switch {
	case p.found && (!s.Replace || !inline && !sourced):
		return p.keepContent(), nil
	case inline:
		content, err := s.inlineContent(ctx, env)
		if err != nil {
			return update{}, err
		}
		return p.put(ctx, env.Host, content)
	case !sourced:
		u, err := p.create(env.Host, files.Content{})
		u.described.Delete("diff")
		u.described.Set("new", "file "+s.Name+" created")
		return u, err
	}
	from, err := source.Find(ctx, env.Scope, s.sourceSpec(env, p.path))
	if err != nil {
		return update{}, err
	}
	if s.Mode.isKeep() {
		if from.IsRemote() {
			return update{}, fmt.Errorf("'mode: keep' needs a source that has a mode, and %s has none", from)
		}
		p.attributes.Mode = &from.Mode
	}
	return p.fromSource(ctx, env.Host, from)
}

func (s *Managed) sourceSpec(env states.Env, path string) source.Spec {
	spec := s.Spec(s.Source, path)
	if spec.Template = s.engine(); spec.Template != "" {
		spec.Vars = s.variables(env)
	}
	return spec
}

func (s *Managed) inlineContent(ctx context.Context, env states.Env) (files.Content, error) {
	text, binary, err := s.Inline.text(ctx, env)
	switch {
	case err != nil:
		return files.Content{}, err
	case binary && s.engine() != "":
		return files.Content{}, errors.New("the contents are binary, and cannot be a template")
	case binary:
		return files.Text(text), nil
	case s.engine() != "":
		if text, err = s.render(ctx, env, "contents of "+s.Name, text, s.variables(env)); err != nil {
			return files.Content{}, err
		}
	}
	return s.encode(text)
}

func (s *Managed) variables(env states.Env) *value.Map {
	vars := fileVariables(s.Name, s.Owner, s.Mode.given(), s.Extra)
	s.addTo(vars)
	if gathered := accumulatorsOf(env).of(s.Name); gathered != nil {
		vars.Set("accumulator", value.Copy(gathered))
	}
	return vars
}
