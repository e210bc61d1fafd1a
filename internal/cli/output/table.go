package output

import (
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/width"

	"github.com/natron-cm/natron/internal/value"
)

// widestPadded is the widest cell that the others in its column are padded to.
const widestPadded = 60

// Row is one line of a table. It may have fewer cells than the header.
type Row struct {
	Color Color
	Cells []string
}

// Table writes rows in columns.
func (p *Printer) Table(header []string, rows []Row) error {
	out := p.newPage()
	out.table(header, rows)
	_, err := p.Out.Write(out.text)
	return err
}

// Columns is how wide a character is on a terminal.
func Columns(r rune) int {
	if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
		return 2
	} else if unicode.Is(unicode.Mn, r) {
		return 0
	}
	return 1
}

func widthOf(text string) (columns int) {
	for _, r := range text {
		columns += Columns(r)
	}
	return columns
}

func (p *page) table(header []string, rows []Row) {
	rows = append([]Row{{Cyan, header}}, rows...)
	widths, oneLine := make([]int, len(header)), strings.NewReplacer("\n", `\n`, "\t", " ")
	for _, row := range rows {
		for i, cell := range row.Cells {
			row.Cells[i] = oneLine.Replace(Clean(cell))
			widths[i] = max(widths[i], min(widthOf(row.Cells[i]), widestPadded))
		}
	}
	for _, row := range rows {
		var line strings.Builder
		for i, cell := range row.Cells {
			line.WriteString(cell + strings.Repeat(" ", max(widths[i]-widthOf(cell), 0)+2))
		}
		p.line(row.Color, 0, strings.TrimRight(line.String(), " "))
	}
}

// answers is a table with a column for each key that any answer has.
func (p *page) answers(byMinion *value.Map, failed map[string]bool) {
	header, column := []string{"ID"}, map[string]int{}
	var rows []Row
	for id, answer := range byMinion.All() {
		for _, record := range records(answer) {
			cells, color := []string{value.Str(id)}, Plain
			if failed[cells[0]] {
				cells[0], color = cells[0]+" (failed)", Red
			}
			for key, v := range record.All() {
				name := value.Str(key)
				if column[name] == 0 {
					column[name], header = len(header), append(header, name)
				}
				cells = append(cells, make([]string, max(column[name]+1-len(cells), 0))...)
				cells[column[name]] = value.Str(asText(v))
			}
			rows = append(rows, Row{color, cells})
		}
	}
	p.table(header, rows)
}

// records gives an answer's rows: one for each state of a run, item of a list or line of a text.
func records(answer value.Value) (rows []*value.Map) {
	if states, isRun := ParseStates(answer); isRun && len(states) > 0 {
		for _, s := range states {
			outcome, _ := s.outcome()
			rows = append(rows, value.MapOf("state", s.Type, "name", s.Name, "result", outcome, "comment", s.Comment))
		}
		return rows
	}
	items, _ := value.Sequence(answer)
	if text, ok := asText(answer).(string); ok {
		items = value.ListOf(splitLines(text)).Items
	}
	if len(items) == 0 {
		items = []value.Value{answer}
	}
	for _, item := range items {
		record, ok := item.(*value.Map)
		if !ok {
			record = value.MapOf("answer", item)
		}
		rows = append(rows, record)
	}
	return rows
}

// grouped keys each distinct answer by all the minions that gave it, the largest group first.
func grouped(byMinion *value.Map) *value.Map {
	type group struct {
		ids    []string
		answer value.Value
	}
	var groups []*group
	known := map[string]*group{}
	for id, answer := range byMinion.All() {
		key := essence(answer)
		if known[key] == nil {
			known[key] = &group{answer: answer}
			groups = append(groups, known[key])
		}
		known[key].ids = append(known[key].ids, value.Str(id))
	}
	slices.SortStableFunc(groups, func(a, b *group) int { return len(b.ids) - len(a.ids) })
	labelled := value.NewMap(len(groups))
	labelled.Ordered = true
	for _, g := range groups {
		labelled.Set(strings.Join(g.ids, ", "), g.answer)
	}
	return labelled
}

// essence is an answer as text, less the times and process ids in a state run, which are never alike.
func essence(answer value.Value) string {
	states, isRun := ParseStates(answer)
	if !isRun || len(states) == 0 {
		return value.Repr(answer)
	}
	kept := value.NewList()
	for _, s := range states {
		changes := s.fields.At("changes")
		if fields, ok := changes.(*value.Map); ok && fields.Has("pid") {
			fields = fields.Clone()
			fields.Set("pid", nil)
			changes = fields
		}
		kept.Items = append(kept.Items, value.Tuple{s.Type, s.ID, s.Name, s.Comment, s.fields.At("result"), changes, s.warnings()})
	}
	return "states " + value.Repr(kept)
}
