package pkg

import (
	"context"
	"fmt"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/repos"
	"github.com/natron-cm/natron/internal/value"
)

// ListRepos describes the repositories by id. For apt it gives a list of sources for each URI.
type ListRepos struct{}

// Call implements call.Query.
func (ListRepos) Call(_ context.Context, s *call.Scope) (value.Value, error) {
	return repos.List(s.Host)
}

// Repository is the argument that names a repository.
type Repository struct {
	Name string `arg:"repo|name,required"` // apt: its line, as in sources.list. apk: its URL. Others: its id.
}

// GetRepo describes one repository, or gives an empty mapping.
type GetRepo struct{ Repository }

// Call implements call.Query.
func (f GetRepo) Call(_ context.Context, s *call.Scope) (value.Value, error) {
	return repos.Get(s.Host, repos.Repo{Name: f.Name})
}

func applyEdit(ctx context.Context, s *call.Scope, w host.Writer, edit repos.Edit) error {
	for _, warning := range edit.Warnings {
		s.Log.WarnContext(ctx, warning)
	}
	if edit.Changes.Len() == 0 {
		return nil
	} else if err := edit.Apply(ctx, w); err != nil {
		return err
	}
	_, err := Lookup{Refresh: edit.Refresh}.manager(ctx, s)
	return err
}

// ModRepo adds a repository or changes the settings that are given, and describes it under its name.
// For dnf and yum, that is under its file's name too.
type ModRepo struct {
	Repo     string     `arg:"repo,required"` // apt: its line, as in sources.list. apk: its URL. Others: its id.
	Name     string     `arg:"name"`          // dnf, yum, zypper: its description.
	Settings *value.Map `arg:"**"`            // Any arguments of the state pkgrepo.managed.
}

// Run implements call.Action.
func (f ModRepo) Run(ctx context.Context, s *call.Scope, w host.Writer) (value.Value, error) {
	r := repos.Repo{HumanName: f.Name}
	if err := args.Bind(&r, []value.Value{f.Repo}, f.Settings); err != nil {
		return nil, err
	}
	edit, err := repos.Amend(ctx, s, r)
	if err == nil {
		err = applyEdit(ctx, s, w, edit)
	}
	if err != nil {
		return nil, err
	}
	described, err := repos.Get(w.Reader, r)
	if w.Platform.OSFamily == "RedHat" {
		file, _ := described.Delete("file")
		return value.MapOf(file, value.MapOf(f.Repo, described)), err
	}
	return value.MapOf(f.Repo, described), err
}

// DelRepo removes a repository, and its file if that has no other.
type DelRepo struct{ Repository }

// Run implements call.Action.
func (f DelRepo) Run(ctx context.Context, s *call.Scope, w host.Writer) (value.Value, error) {
	r := repos.Repo{Name: f.Name}
	described, err := repos.Get(w.Reader, r)
	if err != nil {
		return nil, err
	}
	edit, err := repos.Delete(w.Reader, r)
	if err != nil {
		return nil, err
	} else if edit.Changes.Len() == 0 {
		return nil, fmt.Errorf("there is no repository %q to remove", f.Name)
	}
	return fmt.Sprintf("Repo '%s' has been removed from %s.", f.Name, value.Str(described.At("file"))), applyEdit(ctx, s, w, edit)
}
