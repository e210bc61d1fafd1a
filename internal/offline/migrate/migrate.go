// Package migrate reads a Salt set-up and says what of it Natron runs as it is. It changes nothing,
// and runs none of the tree's code.
package migrate

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/config"
	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/offline"
	"github.com/natron-cm/natron/internal/offline/validate"
)

// Status is how a part of the set-up fares.
type Status string

// The statuses.
const (
	Blocked   Status = "does not work"
	Unchecked Status = "not checked"
	Inert     Status = "has no effect"
	Works     Status = "works"
)

// Statuses lists them, gravest first.
func Statuses() []Status { return []Status{Blocked, Unchecked, Inert, Works} }

// Item is one part of the set-up.
type Item struct {
	Status  Status `json:"status"`
	Kind    string `json:"kind"` // Such as setting, function or import.
	File    string `json:"file"`
	Line    int    `json:"line,omitempty"`
	Message string `json:"message,omitempty"`
}

type survey struct {
	site        *offline.Site
	interpreter string // Of Python.
	items       []Item
}

func (s *survey) add(status Status, kind string, pos diag.Pos, message string) {
	item := Item{Status: status, Kind: kind, Line: pos.Line, Message: message}
	if pos.File != nil {
		item.File = cmp.Or(pos.File.Path, pos.File.Name)
	}
	s.items = append(s.items, item)
}

// Read reports on the settings in options.ConfigDir and on the trees that they name, by status and then by place.
func Read(ctx context.Context, options offline.Options) ([]Item, error) {
	settings, err := config.TakeSurvey(options.ConfigDir)
	if err != nil {
		return nil, err
	}
	if settings.Master == nil && settings.Minion == nil {
		return nil, fmt.Errorf("%s holds no file named master or minion", options.ConfigDir)
	}
	s := &survey{}
	if settings.Minion != nil {
		s.interpreter = settings.Minion.PluginPython
	} else {
		s.interpreter = settings.Master.PluginPython
	}
	s.settings(settings)
	options.Settings = settings
	if s.site, err = offline.Open(ctx, options); err != nil {
		s.add(Unchecked, "tree", diag.Pos{File: &diag.File{Name: options.ConfigDir}}, err.Error())
	} else if err = s.trees(ctx); err != nil {
		return nil, err
	}
	if settings.Master != nil {
		s.externalPillar(ctx, settings.Master.ExtPillar.Programs)
	}
	if settings.Minion != nil {
		s.externalPillar(ctx, settings.Minion.ExtPillar.Programs)
	}
	slices.SortFunc(s.items, func(a, b Item) int {
		return cmp.Or(slices.Index(Statuses(), a.Status)-slices.Index(Statuses(), b.Status),
			strings.Compare(a.File, b.File), a.Line-b.Line, strings.Compare(a.Message, b.Message))
	})
	return slices.Compact(s.items), nil
}

func (s *survey) settings(settings *config.Survey) {
	for _, v := range settings.Verdicts {
		switch v.Treatment {
		case config.Refused:
			s.add(Blocked, "setting", v.Pos, v.Name+": "+v.Reason)
		case config.Inert:
			s.add(Inert, "setting", v.Pos, v.Name+": "+v.Reason)
		default:
			s.add(Works, "setting", v.Pos, v.Name)
		}
	}
	if master := settings.Master; master != nil && len(master.GitfsRemotes)+len(master.ExtPillar.Git) > 0 {
		s.add(Unchecked, "tree", diag.Pos{File: &diag.File{Name: master.Dir}}, "git repositories are not fetched: name a checkout with --states or --pillar")
	}
}

func (s *survey) trees(ctx context.Context) error {
	report, err := validate.Site(ctx, s.site, nil)
	if err != nil {
		return err
	}
	for _, f := range report.Findings {
		switch {
		case f.Level == validate.Unchecked:
			s.add(Unchecked, string(f.Rule), f.Pos, f.Message)
		case f.Level == validate.Error, f.Rule == validate.RuleUnsupported && !strings.Contains(f.Message, "is a function"): // The scan finds those.
			s.add(Blocked, string(f.Rule), f.Pos, f.Message)
		}
	}
	read, err := s.sources(ctx)
	troubled := map[string]bool{}
	for _, item := range s.items {
		troubled[item.File] = true
	}
	for _, file := range read {
		report.Files = append(report.Files, file.Path)
	}
	for _, path := range report.Files {
		if !troubled[path] {
			s.items = append(s.items, Item{Status: Works, Kind: "file", File: path})
		}
	}
	return err
}
