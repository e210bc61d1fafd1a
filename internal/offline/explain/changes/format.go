package changes

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/offline"
)

// Text gives the report for a terminal.
func (r *Report) Text() string {
	var out strings.Builder
	for _, group := range r.Groups {
		fmt.Fprintf(&out, "%s\n", oneLine(strings.Join(group.names(), ", ")))
		for _, c := range group.Changes {
			fmt.Fprintf(&out, "  %c %s %s\n", c.Mark, c.Kind, oneLine(c.Name))
			for line := range strings.Lines(c.Detail) {
				fmt.Fprintf(&out, "      %s\n", trimNewline(line))
			}
		}
		out.WriteString("\n")
	}
	return out.String() + r.summary(oneLine) + "\n"
}

// Markdown gives the report for a pull request. Users' text is only ever within code, where it is no link, mention or HTML.
func (r *Report) Markdown() string {
	var out strings.Builder
	fmt.Fprintf(&out, "## What this change would do\n\n%s\n", r.summary(code))
	for _, group := range r.Groups {
		hosts := group.names()
		for i, host := range hosts {
			hosts[i] = code(host)
		}
		const inHeading = 4
		if len(hosts) <= inHeading {
			fmt.Fprintf(&out, "\n### %s\n", strings.Join(hosts, ", "))
		} else {
			fmt.Fprintf(&out, "\n### %s and %d more\n\n<details><summary>All %d</summary>\n\nThey are %s.\n\n</details>\n",
				strings.Join(hosts[:inHeading-1], ", "), len(hosts)-inHeading+1, len(hosts), strings.Join(hosts, ", "))
		}
		for _, c := range group.Changes {
			verb := map[byte]string{'+': "Added", '-': "Removed", '~': "Changed", '!': "Note:"}[c.Mark]
			fmt.Fprintf(&out, "\n**%s %s** %s\n", verb, c.Kind, code(c.Name))
			if c.Detail != "" {
				fence := backticksFor(c.Detail, len("```"))
				fmt.Fprintf(&out, "\n%sdiff\n%s\n%s\n", fence, strings.ReplaceAll(c.Detail, "\r\n", "\n"), fence)
			}
		}
	}
	return out.String()
}

func (r *Report) summary(quote func(string) string) string {
	changed, noun := 0, "hosts"
	for _, group := range r.Groups {
		changed += len(group.Hosts)
	}
	if r.StandIns {
		noun = "stand-in hosts"
	}
	summary := fmt.Sprintf("From %s to %s, %d of %d %s differ.", quote(r.Base), quote(r.Head), changed, r.Hosts, noun)
	if changed == 0 {
		summary = fmt.Sprintf("No differences from %s to %s, on %d %s.", quote(r.Base), quote(r.Head), r.Hosts, noun)
	}
	if r.Failing > 0 {
		summary += fmt.Sprintf(" On %d of them, what has errors was not compared: see natron validate.", r.Failing)
	}
	return summary
}

// names names the hosts. The stand-ins for one top file entry share a name.
func (g *Group) names() (names []string) {
	platforms := map[string][]string{}
	for _, host := range g.Hosts {
		name := cmp.Or(host.Target, host.ID)
		if platforms[name] == nil {
			names = append(names, name)
		}
		if !slices.Contains(platforms[name], host.Platform) {
			platforms[name] = append(platforms[name], host.Platform)
		}
	}
	for i, name := range names {
		if g.Hosts[0].Target != "" && len(platforms[name]) < len(offline.Platforms()) {
			names[i] += " on " + strings.Join(platforms[name], "/")
		}
	}
	return names
}

func trimNewline(line string) string { return strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r") }

func oneLine(text string) string { return strings.NewReplacer("\n", `\n`, "\r", `\r`).Replace(text) }

func code(text string) string {
	ticks := backticksFor(text, 1)
	if len(ticks) > 1 || text == "" {
		text = " " + text + " "
	}
	return ticks + oneLine(text) + ticks
}

// backticksFor returns a run of backticks that is longer than any in the text.
func backticksFor(text string, least int) string {
	for run := range strings.FieldsFuncSeq(text, func(r rune) bool { return r != '`' }) {
		least = max(least, len(run)+1)
	}
	return strings.Repeat("`", least)
}
