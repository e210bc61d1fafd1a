package diag

import (
	"fmt"
	"strconv"
	"strings"
)

// Detail gives the diagnostic on several lines, with an excerpt of the source.
func (d *Diagnostic) Detail() string {
	var out strings.Builder
	fmt.Fprintf(&out, "%s: %s\n", d.Severity, d.Message)
	margin := strings.Repeat(" ", len(strconv.Itoa(d.Pos.Line))+1)
	if d.Pos.File != nil {
		fmt.Fprintf(&out, "%s--> %s", margin, d.Pos)
		if d.Pos.Line > 0 && d.Pos.Column > 0 {
			fmt.Fprintf(&out, ":%d", d.Pos.Column)
		}
		out.WriteByte('\n')
	}
	if line, ok := d.Pos.Excerpt(); ok {
		fmt.Fprintf(&out, "%s |\n %d | %s\n", margin, d.Pos.Line, strings.ReplaceAll(line, "\t", " "))
		if d.Pos.Column > 0 {
			fmt.Fprintf(&out, "%s | %*s%s\n", margin, d.Pos.Column-1, "", strings.Repeat("^", max(d.Pos.Length, 1)))
		}
	}
	for _, note := range d.Notes {
		fmt.Fprintf(&out, "%s = %s\n", margin, note)
	}
	if d.Help != "" {
		fmt.Fprintf(&out, "%s = help: %s\n", margin, d.Help)
	}
	return strings.TrimSuffix(out.String(), "\n")
}
