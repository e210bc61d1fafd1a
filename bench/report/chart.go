package report

import (
	"fmt"
	"html"
	"slices"
	"strings"
)

// The chart's measures, in pixels.
const (
	chartWidth = 960
	labelWidth = 400
	longestBar = 330
	rowHeight  = 26
	headHeight = 52
)

// Chart draws how many times less each row costs Natron than Salt. It is empty if no row has both.
func (t *Table) Chart() string {
	rows := slices.DeleteFunc(slices.Clone(t.Rows), func(r *Row) bool { _, ok := r.ratio(); return !ok })
	if len(rows) == 0 {
		return ""
	}
	largest := 1.0
	for _, row := range rows {
		ratio, _ := row.ratio()
		largest = max(largest, ratio)
	}
	var svg strings.Builder
	title, height := html.EscapeString(t.Title+": Salt's time or memory over Natron's"), headHeight+rowHeight*len(rows)+12
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" role="img" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" font-family="sans-serif" font-size="13" fill="#1f2328">
<title>%s</title>
<rect width="100%%" height="100%%" fill="#fff"/>
<text x="16" y="30" font-size="16" font-weight="bold">%[3]s</text>
`, chartWidth, height, title)
	for i, row := range rows {
		ratio, _ := row.ratio()
		top, length := headHeight+i*rowHeight, longestBar*ratio/largest
		fmt.Fprintf(&svg, `<text x="%d" y="%d" text-anchor="end">%s</text>
<rect x="%d" y="%d" width="%.1f" height="18" fill="#0f766e"/>
<text x="%.1f" y="%[2]d"><tspan font-weight="bold">%[8]s</tspan><tspan dx="8" fill="#59636e">%s against %s</tspan></text>
`, labelWidth-10, top+14, html.EscapeString(strings.ReplaceAll(row.Label, "`", "")), labelWidth, top, length,
			labelWidth+length+6, Times.Format(ratio), row.cell(Natron), row.cell(Salt))
	}
	return svg.String() + "</svg>\n"
}
