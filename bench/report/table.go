// Package report owns the form of the benchmark's results: Markdown tables and an SVG chart.
package report

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// The columns of a table that compares the two.
const (
	Natron = "Natron"
	Salt   = "Salt"
)

// Unit says how a figure is written.
type Unit int

// The units.
const (
	Seconds Unit = iota
	Bytes
	Times   // A ratio.
	Percent // Given as a fraction.
)

// Format writes a figure with three significant digits.
func (u Unit) Format(n float64) string {
	switch {
	case u == Times:
		return digits(n) + "x"
	case u == Percent:
		return digits(100*n) + "%"
	case u == Bytes && math.Abs(n) < 1<<20:
		return digits(n/(1<<10)) + " KiB"
	case u == Bytes:
		return digits(n/(1<<20)) + " MiB"
	case n < 0.9995e-3:
		return digits(n*1e6) + " µs"
	case n < 0.9995:
		return digits(n*1e3) + " ms"
	}
	return digits(n) + " s"
}

// Count writes a whole number with commas.
func Count(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", Count(n/1000), n%1000)
}

func digits(n float64) string {
	if n == 0 {
		return "0"
	}
	return strconv.FormatFloat(n, 'f', max(0, 2-int(math.Floor(math.Log10(math.Abs(n)*1.0005)))), 64)
}

// Table is one suite's figures.
type Table struct {
	Title   string
	Columns []string
	Rows    []*Row
}

// Row is one thing that was measured. A figure that failed is NaN.
type Row struct {
	Label   string // In Markdown.
	Unit    Unit
	Figures map[string]float64 // By column.
}

// Set adds a figure. Rows and columns keep the order in which they first came.
func (t *Table) Set(label, column string, unit Unit, figure float64) {
	if !slices.Contains(t.Columns, column) {
		t.Columns = append(t.Columns, column)
	}
	i := slices.IndexFunc(t.Rows, func(r *Row) bool { return r.Label == label })
	if i < 0 {
		i, t.Rows = len(t.Rows), append(t.Rows, &Row{label, unit, map[string]float64{}})
	}
	t.Rows[i].Figures[column] = figure
}

// ratio is Salt's figure over Natron's, if the row has both.
func (r *Row) ratio() (float64, bool) {
	ours, theirs := r.Figures[Natron], r.Figures[Salt]
	return theirs / ours, ours > 0 && theirs > 0
}

func (r *Row) cell(column string) string {
	switch figure, measured := r.Figures[column]; {
	case !measured:
		return ""
	case math.IsNaN(figure):
		return "failed"
	default:
		return r.Unit.Format(figure)
	}
}

// Markdown gives the table under its title.
func (t *Table) Markdown() string {
	var text strings.Builder
	line := func(cells []string) { fmt.Fprintf(&text, "| %s |\n", strings.Join(cells, " | ")) }
	head, compared := append([]string{"What"}, t.Columns...), slices.Contains(t.Columns, Salt)
	if compared {
		head = append(head, "Ratio")
	}
	fmt.Fprintf(&text, "## %s\n\n", t.Title)
	line(head)
	text.WriteString(strings.Repeat("|---", len(head)) + "|\n")
	for _, row := range t.Rows {
		cells := make([]string, len(head))
		cells[0] = strings.ReplaceAll(row.Label, "|", `\|`)
		for i, column := range t.Columns {
			cells[i+1] = row.cell(column)
		}
		if ratio, ok := row.ratio(); ok {
			cells[len(cells)-1] = Times.Format(ratio)
		}
		line(cells)
	}
	return text.String()
}
