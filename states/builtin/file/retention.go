package file

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/natron-cm/natron/internal/host/files"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states"
)

// RetentionSchedule removes the backups in a folder that no rule keeps.
type RetentionSchedule struct {
	Name           string     `arg:"name,required"`   // The folder's absolute path.
	Retain         *value.Map `arg:"retain,required"` // How many to keep, or all, for most_recent and first_of_hour, _day, _week, _month and _year.
	StrptimeFormat string     `arg:"strptime_format"` // Read the time from the name, with %Y %m %d %H %M %S, and leave other names alone.
	Timezone       string     `arg:"timezone"`        // Where days begin, for times that are not in names; the host's if unset.
}

type datedFile struct {
	name string
	when time.Time
}

// Plan implements states.State.
func (s RetentionSchedule) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	top, err := existingFolder(ctx, env.Host, s.Name)
	if err != nil {
		return states.Plan{}, err
	}
	entries, err := files.ReadDir(env.Host, top)
	if err != nil {
		return states.Plan{}, err
	}
	dated, ignored, err := s.date(entries)
	if err != nil {
		return states.Plan{}, err
	}
	kept, err := s.kept(dated)
	var deleted []string
	var changes []files.Change
	for _, f := range dated {
		if !kept[f.name] {
			deleted, changes = append(deleted, f.name), append(changes, files.Remove(filepath.Join(top, f.name)))
		}
	}
	comment := fmt.Sprintf("%d backups were removed from %s.", len(deleted), top)
	if err != nil || len(deleted) == 0 {
		return states.Plan{Comment: comment}, err
	}
	described := value.MapOf("retained", descending(slices.Collect(maps.Keys(kept))), "deleted", descending(deleted), "ignored", descending(ignored))
	return Doing(described, comment, fmt.Sprintf("%d backups would have been removed from %s.", len(deleted), top), changes...), nil
}

func descending(names []string) *value.List {
	slices.Sort(names)
	slices.Reverse(names)
	return value.ListOf(names)
}

// date returns the entries that have a time, newest first.
func (s *RetentionSchedule) date(entries []files.Entry) (dated []datedFile, ignored []string, err error) {
	zone := time.Local
	if s.Timezone != "" {
		if zone, err = time.LoadLocation(s.Timezone); err != nil {
			return nil, nil, err
		}
	}
	format, err := compileTimeFormat(s.StrptimeFormat)
	if err != nil {
		return nil, nil, err
	}
	for _, e := range entries {
		if s.StrptimeFormat == "" {
			dated = append(dated, datedFile{e.Name, e.Modified.In(zone)})
		} else if when, ok := timeInName(format, e.Name); ok {
			dated = append(dated, datedFile{e.Name, when})
		} else {
			ignored = append(ignored, e.Name)
		}
	}
	slices.SortStableFunc(dated, func(a, b datedFile) int { return b.when.Compare(a.when) })
	return dated, ignored, nil
}

// timeFields are strptime's letters, from the year down.
const timeFields = "YmdHMS"

func compileTimeFormat(format string) (*regexp.Regexp, error) {
	expression := "^"
	for rest := format; rest != ""; {
		literal, after, _ := strings.Cut(rest, "%")
		expression += regexp.QuoteMeta(literal)
		switch field := after[:min(len(after), 1)]; {
		case field == "" || field == "%":
			expression += field
		case field == "Y":
			expression += `(?P<Y>\d{4})`
		case strings.Contains(timeFields, field):
			expression += `(?P<` + field + `>\d\d?)`
		default:
			return nil, fmt.Errorf("%%%s in strptime_format is not implemented", field)
		}
		rest = after[min(len(after), 1):]
	}
	return regexp.Compile(expression + "$")
}

func timeInName(format *regexp.Regexp, name string) (time.Time, bool) {
	groups := format.FindStringSubmatch(name)
	if groups == nil {
		return time.Time{}, false
	}
	n := [...]int{1900, 1, 1, 0, 0, 0}
	for i, field := range timeFields {
		if at := format.SubexpIndex(string(field)); at > 0 {
			n[i], _ = strconv.Atoi(groups[at]) // They are digits.
		}
	}
	when, err := time.Parse(time.DateTime, fmt.Sprintf("%04d-%02d-%02d %02d:%02d:%02d", n[0], n[1], n[2], n[3], n[4], n[5]))
	return when, err == nil
}

func (s *RetentionSchedule) kept(newestFirst []datedFile) (map[string]bool, error) {
	if s.Retain.Len() == 0 {
		return nil, errors.New("retain has no rule, so every backup would be removed")
	}
	kept := map[string]bool{}
	for rule, given := range s.Retain.All() {
		period := periodOf(value.Str(rule))
		count, err := strconv.Atoi(value.Str(given))
		if given == "all" {
			count, err = math.MaxInt-1, nil
		}
		if period == nil || err != nil {
			return nil, fmt.Errorf("retain has no rule such as %s: %s", value.Str(rule), value.Str(given))
		}
		if rule == "first_of_week" {
			count++ // Salt keeps one more week than it is asked to.
		}
		for i, f := range newestFirst {
			if count > 0 && (i+1 == len(newestFirst) || period(newestFirst[i+1]) != period(f)) {
				kept[f.name] = true
				count--
			}
		}
	}
	return kept, nil
}

// periodOf returns the function that names the period in which a rule keeps the first file.
func periodOf(rule string) func(datedFile) string {
	switch rule {
	case "most_recent":
		return func(f datedFile) string { return f.name }
	case "first_of_week":
		return func(f datedFile) string { return fmt.Sprint(f.when.ISOWeek()) }
	}
	layout := map[string]string{"first_of_hour": "2006-01-02 15", "first_of_day": "2006-01-02", "first_of_month": "2006-01", "first_of_year": "2006"}[rule]
	if layout == "" {
		return nil
	}
	return func(f datedFile) string { return f.when.Format(layout) }
}
