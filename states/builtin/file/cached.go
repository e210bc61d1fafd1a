package file

import (
	"context"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/files"
	"github.com/natron-cm/natron/internal/tree/source"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states"
)

// Cached makes sure that the minion's cache has a copy of a file.
type Cached struct {
	Name string `arg:"name,required"` // The file's URL. A path on this host only has to exist, and match source_hash.
	Download
	_ struct{} `unsupported:"source_hash_sig,signed_by_any,signed_by_all,keyring,gnupghome,sig_backend"`
}

// Plan implements states.State.
func (s Cached) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	spec := s.Spec(s.Name, "")
	spec.CheckTree, spec.Discard = true, false
	from, err := source.Find(ctx, env.Scope, spec)
	if err != nil {
		return states.Plan{}, err
	}
	path := from.CachePath()
	want, err := from.WantedHash(ctx)
	if err != nil {
		return states.Plan{}, err
	}
	if !from.IsRemote() {
		content, err := from.Content(ctx)
		if err != nil {
			return states.Plan{}, err
		}
		want = new(source.Hash)
		if *want, err = source.HashOf(ctx, "sha256", content); err != nil {
			return states.Plan{}, err
		}
	}
	kind, expected := "sha256", value.Value(nil)
	if want != nil {
		kind, expected = want.Type, want.Digest
	}
	before := cachedDigest(ctx, env.Host, path, kind)
	if before != nil && (before == expected || want == nil && !s.UseETag) {
		return unchanged("File is already cached to " + path)
	}
	plan := states.Plan{Comment: "File is cached to " + path, Pending: "File would be cached to " + path}
	plan.AddReporting(states.Changed("hash", before, expected), func(ctx context.Context, w host.Writer) (states.Outcome, error) {
		_, err := from.Cache(ctx)
		if after := cachedDigest(ctx, w.Reader, path, kind); after != before {
			return states.Outcome{Changes: states.Changed("hash", before, after)}, err
		}
		return states.Outcome{Changes: value.NewMap(0)}, err
	})
	return plan, nil
}

// cachedDigest is None for a copy that is missing or cannot be read, and so will be fetched again.
func cachedDigest(ctx context.Context, h host.Reader, path, kind string) value.Value {
	content, _, err := files.Open(h, path)
	if err != nil {
		return nil
	}
	hash, err := source.HashOf(ctx, kind, content)
	if err != nil {
		return nil
	}
	return hash.Digest
}

// NotCached makes sure that the minion's cache has no copy of a file.
type NotCached struct {
	Name string `arg:"name,required"` // The file's URL.
}

// Plan implements states.State.
func (s NotCached) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	if _, isLocal := source.LocalPath(s.Name); isLocal {
		return unchanged("File " + s.Name + " is a local path, no action taken")
	}
	path, err := source.CachePathOf(ctx, env.Scope, s.Name)
	if err != nil || !files.Exists(env.Host, path) {
		return states.Plan{Comment: "The file is not cached"}, err
	}
	return Doing(value.MapOf("deleted", true), path+" was deleted", path+" would be deleted", files.Remove(path)), nil
}
