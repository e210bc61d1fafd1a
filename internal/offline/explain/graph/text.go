package graph

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// DOT gives the graph for Graphviz, with a box around each SLS file's states.
func (g *Graph) DOT() string {
	var out strings.Builder
	fmt.Fprintf(&out, "digraph requisites {\n  label=%s; labelloc=t; rankdir=LR;\n  node [shape=box, style=rounded];\n", dotLabel(g.Title))
	for i, members := range g.bySLS() {
		if sls := g.Nodes[members[0]].SLS; sls != "" {
			fmt.Fprintf(&out, "  subgraph cluster_%d {\n    label=%s; color=gray;\n", i, dotLabel(sls))
		} else {
			out.WriteString("  {\n")
		}
		for _, n := range members {
			fmt.Fprintf(&out, "    n%d [label=%s];\n", n, dotLabel(g.Nodes[n].lines()...))
		}
		out.WriteString("  }\n")
	}
	for _, e := range g.Edges {
		fmt.Fprintf(&out, "  n%d -> n%d [label=%q, color=%q];\n", e.From, e.To, e.Kind, e.Color())
	}
	return out.String() + "}\n"
}

// Mermaid gives the graph as a flowchart.
func (g *Graph) Mermaid() string {
	var out strings.Builder
	out.WriteString("flowchart LR\n")
	for i, members := range g.bySLS() {
		sls := g.Nodes[members[0]].SLS
		if sls != "" {
			fmt.Fprintf(&out, "  subgraph s%d [%s]\n", i, mermaidLabel(sls))
		}
		for _, n := range members {
			fmt.Fprintf(&out, "    n%d(%s)\n", n, mermaidLabel(g.Nodes[n].lines()...))
		}
		if sls != "" {
			out.WriteString("  end\n")
		}
	}
	for _, e := range g.Edges {
		if e.Kind == "" {
			fmt.Fprintf(&out, "  n%d -.-> n%d\n", e.From, e.To)
		} else {
			fmt.Fprintf(&out, "  n%d -->|%s| n%d\n", e.From, e.Kind, e.To)
		}
	}
	return out.String()
}

func (g *Graph) bySLS() (groups [][]int) {
	places := map[string]int{}
	for i, n := range g.Nodes {
		if _, seen := places[n.SLS]; !seen {
			places[n.SLS], groups = len(groups), append(groups, nil)
		}
		groups[places[n.SLS]] = append(groups[places[n.SLS]], i)
	}
	return groups
}

func (n Node) lines() []string {
	return slices.DeleteFunc([]string{n.ID, n.Type, n.Name}, func(line string) bool { return line == "" })
}

// brief keeps a script that serves as a name from filling the drawing.
func brief(text string) string {
	const longest = 60
	letters := []rune(strings.Join(strings.Fields(text), " "))
	if len(letters) > longest {
		return string(letters[:longest-1]) + "…"
	}
	return string(letters)
}

func dotLabel(lines ...string) string {
	quoter := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;")
	quoted := make([]string, len(lines))
	for i, line := range lines {
		quoted[i] = quoter.Replace(brief(line))
	}
	return `"` + strings.Join(quoted, `\n`) + `"`
}

// mermaidLabel writes nearly all punctuation as entity codes: even within quotes,
// Mermaid reads HTML, Markdown, directives and icon names.
func mermaidLabel(lines ...string) string {
	var out strings.Builder
	for i, line := range lines {
		if i > 0 {
			out.WriteString("<br>")
		}
		line = brief(line)
		for at, r := range line {
			if isPlainInMermaid(line[:at], r) {
				out.WriteRune(r)
			} else {
				fmt.Fprintf(&out, "#%d;", r)
			}
		}
	}
	return `"` + out.String() + `"`
}

func isPlainInMermaid(before string, r rune) bool {
	switch r {
	case ' ': // A line that holds "direction TB" anywhere is taken for that statement.
		return !strings.HasSuffix(before, "direction")
	case '.': // "1." would start a list, and "www." a link.
		return strings.Trim(before, "0123456789") != "" && !strings.HasSuffix(strings.ToLower(before), "www")
	case '-':
		return before != ""
	}
	return r == '/' || unicode.IsLetter(r) || unicode.IsDigit(r)
}
