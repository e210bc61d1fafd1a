package graph

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html"
	"math"
	"slices"
	"strings"
)

var (
	//go:embed page.css
	pageStyle string
	//go:embed page.js
	pageScript string
)

// The page's geometry, in pixels. rowHeight is also in page.css.
const (
	rowHeight   = 44
	marginWidth = 240
)

// HTML gives one page that loads nothing: the states in the order of the run, with an arc for each requisite.
// Every text that goes through write is escaped.
func (g *Graph) HTML() string {
	var out strings.Builder
	write := func(format string, operands ...any) {
		for i, operand := range operands {
			if text, ok := operand.(string); ok {
				operands[i] = html.EscapeString(text)
			}
		}
		fmt.Fprintf(&out, format+"\n", operands...)
	}
	write(`<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">`)
	write(`<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'sha256-%s'; script-src 'sha256-%s'">`, digest(pageStyle), digest(pageScript))
	write(`<title>Requisites of %s</title>`, g.Title)
	out.WriteString("<style>" + pageStyle + "</style>\n")
	write(`<header><h1>Requisites of %s</h1><input type="search" placeholder="Find a state" aria-label="Find a state">`, g.Title)
	write(`<p>States in the order of the run. Choose one to see all that leads to it and follows from it.`)
	kinds := g.families()
	for _, e := range kinds {
		if e.Kind != "" {
			write(`<span class="key"><svg width="18" height="8"><path d="M0 4H18" stroke="%s"/></svg> %s</span>`, e.Color(), e.Family())
		}
	}
	write(`</header><main><svg width="%d" height="%d" aria-hidden="true">`, marginWidth, len(g.Nodes)*rowHeight)
	for _, e := range kinds {
		write(`<marker id="tip-%s" viewBox="0 0 8 8" refX="7" refY="4" markerWidth="5" markerHeight="5" orient="auto"><polygon points="0,0 8,4 0,8" fill="%s"/></marker>`, e.Family(), e.Color())
	}
	causes := make([][]string, len(g.Nodes))
	for _, e := range g.Edges {
		write(`<path data-from="%d" data-to="%d" d="%s" stroke="%s" marker-end="url(#tip-%s)"/>`, e.From, e.To, e.arc(), e.Color(), e.Family())
		if e.Family() == "prereq" {
			causes[e.From] = append(causes[e.From], "prereq: "+g.Nodes[e.To].ID)
		} else {
			causes[e.To] = append(causes[e.To], strings.TrimPrefix(e.Kind+": ", ": ")+g.Nodes[e.From].ID)
		}
	}
	write(`</svg><ol>`)
	for i, n := range g.Nodes {
		step, requisites := "", strings.Join(causes[i], ", ")
		if n.Step > 0 {
			step = fmt.Sprint(n.Step)
		}
		write(`<li><button title="%s"><span class="step">%s</span><span><b>%s</b> <code>%s</code> %s</span><small>%s</small><small class="at">%s</small></button>`,
			strings.Join(append(n.lines(), requisites), "\n"), step, n.ID, n.Type, n.Name, requisites, n.At)
	}
	return out.String() + "</ol></main><script>" + pageScript + "</script></html>\n"
}

// families returns one edge of each family.
func (g *Graph) families() (found []Edge) {
	for _, e := range g.Edges {
		if !slices.ContainsFunc(found, func(other Edge) bool { return other.Family() == e.Family() }) {
			found = append(found, e)
		}
	}
	return found
}

// arc leaves a row below its middle and enters one above it. Longer arcs swing wider, so that they nest.
func (e Edge) arc() string {
	const offset, halfWidthAt = 6, 5
	rows := math.Abs(float64(e.To - e.From))
	x := marginWidth - int(1.3*marginWidth*rows/(rows+halfWidthAt))
	from, to := e.From*rowHeight+rowHeight/2+offset, e.To*rowHeight+rowHeight/2-offset
	return fmt.Sprintf("M%d %dC%d %d %d %d %d %d", marginWidth, from, x, from, x, to, marginWidth, to)
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return base64.StdEncoding.EncodeToString(sum[:])
}
