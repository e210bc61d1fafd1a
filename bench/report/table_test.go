package report

import (
	"encoding/xml"
	"math"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func compared() *Table {
	t := &Table{Title: "A & B"}
	t.Set("`a | b`", Natron, Seconds, 0.0099996)
	t.Set("<memory>", Natron, Bytes, 8.5*(1<<20))
	t.Set("broken", Natron, Seconds, math.NaN())
	t.Set("alone", Natron, Seconds, 0.00025)
	t.Set("`a | b`", Salt, Seconds, 2)
	t.Set("<memory>", Salt, Bytes, 1700*(1<<20))
	t.Set("broken", Salt, Seconds, 1)
	return t
}

func TestARatioNeedsTwoGoodFigures(t *testing.T) {
	want := "## A & B\n\n| What | Natron | Salt | Ratio |\n|---|---|---|---|\n" +
		"| `a \\| b` | 10.0 ms | 2.00 s | 200x |\n| <memory> | 8.50 MiB | 1700 MiB | 200x |\n| broken | failed | 1.00 s |  |\n| alone | 250 µs |  |  |\n"
	if diff := cmp.Diff(want, compared().Markdown()); diff != "" {
		t.Error(diff)
	}
}

func TestTheChartHasABarForEachRatio(t *testing.T) {
	var chart struct {
		Title string     `xml:"title"`
		Rects []struct{} `xml:"rect"`
	}
	if err := xml.Unmarshal([]byte(compared().Chart()), &chart); err != nil || len(chart.Rects) != 1+2 || chart.Title[:5] != "A & B" {
		t.Errorf("got %+v, %v", chart, err)
	}
}
