package tasks

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/natron-cm/natron/internal/value"
)

// leaf is an element with none inside it, by its path below Task.
type leaf struct{ path, text string }

// Document is a task's XML, as its leaves in order. Each trigger and action is also a leaf, before its own.
type Document []leaf

func isItem(name string) bool { return path.Dir(name) == "Triggers" || path.Dir(name) == "Actions" }

// Parse reads the XML, which is text already whatever its declaration says.
func Parse(text string) (d Document, err error) {
	decoder := xml.NewDecoder(strings.NewReader(text))
	decoder.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) { return input, nil }
	var open []string
	var content []byte
	for isLeaf := false; ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return d, nil
		} else if err != nil {
			return nil, fmt.Errorf("reading a task's XML: %w", err)
		}
		switch token := token.(type) {
		case xml.StartElement:
			open, content, isLeaf = append(open, token.Name.Local), nil, true
			if name := path.Join(open[1:]...); isItem(name) {
				d, isLeaf = append(d, leaf{path: name}), false
			}
		case xml.CharData:
			content = append(content, token...)
		case xml.EndElement:
			if isLeaf {
				d = append(d, leaf{path.Join(open[1:]...), strings.TrimSpace(string(content))})
			}
			open, isLeaf = open[:len(open)-1], false
		}
	}
}

// XML writes a document that has at most one trigger and one action.
func (d Document) XML() string {
	var out strings.Builder
	var open []string
	moveTo := func(folders []string) {
		for len(open) > len(folders) || !slices.Equal(open, folders[:len(open)]) {
			out.WriteString("</" + open[len(open)-1] + ">")
			open = open[:len(open)-1]
		}
		for _, name := range folders[len(open):] {
			out.WriteString("<" + name + map[string]string{"Principal": ` id="Author"`, "Actions": ` Context="Author"`}[name] + ">")
			open = append(open, name)
		}
	}
	out.WriteString(`<Task version="1.2" xmlns="http://schemas.microsoft.com/windows/2004/02/mit/task">`)
	for _, l := range d {
		names := strings.Split(l.path, "/")
		if moveTo(names); !isItem(l.path) {
			_ = xml.EscapeText(&out, []byte(l.text)) // A Builder does not fail.
			moveTo(names[:len(names)-1])
		}
	}
	moveTo(nil)
	return out.String() + "</Task>"
}

func (d *Document) add(name, text string) {
	if text = strings.TrimSpace(text); text != "" {
		*d = append(*d, leaf{name, text})
	}
}

// get gives the text of the first leaf that matches a pattern, or else its default.
func (d Document) get(pattern string) string {
	for _, l := range d {
		if matches, _ := path.Match(pattern, l.path); matches {
			return l.text
		}
	}
	return defaultOf(pattern)
}

// defaultOf gives what the schema says of an element that is left out, as Windows leaves out many that it was given.
func defaultOf(name string) string {
	switch path.Base(name) {
	case "Enabled", "AllowStartOnDemand", "DisallowStartIfOnBatteries", "StopIfGoingOnBatteries", "AllowHardTerminate", "StopOnIdleEnd":
		return "true"
	case "Hidden", "StartWhenAvailable", "RunOnlyIfNetworkAvailable", "WakeToRun", "RunOnlyIfIdle", "RestartOnIdle", "StopAtDurationEnd":
		return "false"
	case "ExecutionTimeLimit":
		return "PT72H"
	case "Delay", "RandomDelay":
		return "PT0S"
	case "WaitTimeout":
		return "PT1H"
	case "MultipleInstancesPolicy":
		return "IgnoreNew"
	case "RunLevel":
		return "LeastPrivilege"
	}
	if name == "Settings/IdleSettings/Duration" {
		return "PT10M"
	}
	return ""
}

// isCompared leaves out the account, which compares by SID, and what no argument sets.
func isCompared(l leaf) bool {
	section, rest, _ := strings.Cut(l.path, "/")
	switch parent := path.Base(path.Dir(l.path)); {
	case l.text == "":
		return isItem(l.path) || parent == "DaysOfWeek" || parent == "Months"
	case section == "Settings":
		return defaultOf(l.path) != "" || strings.Contains(rest, "/") && parent != "MaintenanceSettings" || rest == "DeleteExpiredTaskAfter"
	}
	return section == "Triggers" || section == "Actions" || rest == "Description" || rest == "Principal/RunLevel"
}

// meaning gives the texts that matter by path, in one form for each meaning.
func (d Document) meaning() map[string][]string {
	canonical := func(name, text string) string {
		if length, ok := parseDuration(text); ok && !strings.HasPrefix(name, "Actions/") {
			return formatDuration(length)
		}
		return text
	}
	all := map[string][]string{}
	for _, l := range d {
		if text := canonical(l.path, l.text); isCompared(l) && (text == "" || text != canonical(l.path, defaultOf(l.path))) {
			all[l.path] = append(all[l.path], text)
		}
	}
	for _, texts := range all {
		slices.Sort(texts)
	}
	return all
}

// differences describes each element that differs, as old and new. One that is only there or not is True or None.
func (d Document) differences(to Document) *value.Map {
	changes, before, after := value.NewMap(0), d.meaning(), to.meaning()
	show := func(name string, texts []string) value.Value {
		switch {
		case len(texts) == 1 && texts[0] == "":
			return true
		case len(texts) > 0:
			return strings.Join(texts, ", ")
		case defaultOf(name) != "":
			return defaultOf(name)
		}
		return nil
	}
	for _, l := range slices.Concat(to, d) {
		if !slices.Equal(before[l.path], after[l.path]) {
			changes.Set(l.path, value.MapOf("old", show(l.path, before[l.path]), "new", show(l.path, after[l.path])))
		}
	}
	return changes
}

const day = 24 * time.Hour

// parseDuration reads the form P1DT2H3M4S.
func parseDuration(text string) (time.Duration, bool) {
	rest, ok := strings.CutPrefix(text, "P")
	days, clock, hasClock := strings.Cut(rest, "T")
	digits, hasDays := strings.CutSuffix(days, "D")
	count, daysErr := strconv.ParseUint(digits, 10, 16)
	length, clockErr := time.ParseDuration(strings.ToLower(clock))
	ok = ok && (hasDays && daysErr == nil || days == "" && hasClock) && (!hasClock || clockErr == nil)
	return time.Duration(count)*day + length, ok
}

func formatDuration(length time.Duration) string {
	switch {
	case length == 0:
	case length%day == 0:
		return fmt.Sprintf("P%dD", length/day)
	case length%time.Hour == 0:
		return fmt.Sprintf("PT%dH", length/time.Hour)
	case length%time.Minute == 0:
		return fmt.Sprintf("PT%dM", length/time.Minute)
	}
	return fmt.Sprintf("PT%dS", length/time.Second)
}

// Span is a length of time in the schema's form, or "" for none. Its argument is as Salt's: 15 minutes, 3 days,
// Immediately, Indefinitely or False. Any count will do.
type Span string

type unit struct {
	name   string
	length time.Duration
}

func units() []unit {
	return []unit{{"day", day}, {"hour", time.Hour}, {"minute", time.Minute}, {"second", time.Second}}
}

// DecodeArg implements args.Decoder.
func (s *Span) DecodeArg(v value.Value, _ string) error {
	text := strings.ToLower(value.Str(v))
	digits, name, _ := strings.Cut(text, " ")
	count, err := strconv.ParseUint(digits, 10, 16)
	at := slices.IndexFunc(units(), func(u unit) bool { return u.name == strings.TrimSuffix(name, "s") })
	switch {
	case text == "false" || text == "indefinitely":
		*s = ""
	case text == "immediately" || text == "do not wait":
		*s = "PT0S"
	case err == nil && at >= 0:
		*s = Span(formatDuration(time.Duration(count) * units()[at].length))
	default:
		return fmt.Errorf("want a length of time such as '15 minutes' or '3 days', or False, not %s", value.Repr(v))
	}
	return nil
}

// words is the opposite of DecodeArg.
func (s Span) words() value.Value {
	length, _ := parseDuration(string(s))
	for _, u := range units() {
		if length == u.length {
			return "1 " + u.name
		} else if length > 0 && length%u.length == 0 {
			return fmt.Sprintf("%d %ss", length/u.length, u.name)
		}
	}
	return false
}
