package tasks

import (
	"strings"
	"testing"
)

func FuzzDocument(f *testing.F) {
	for _, seed := range []string{`<?xml version="1.0" encoding="UTF-16"?><Task><Triggers><BootTrigger><Delay>PT5M</Delay></BootTrigger></Triggers><Actions><Exec><Command>a&amp;b</Command></Exec></Actions></Task>`, "P1DT2H3M"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if d, err := Parse(text); err == nil && len(d) > strings.Count(text, "<") {
			t.Errorf("got %d leaves", len(d))
		}
		if _, ok := parseDuration(text); ok && text[0] != 'P' {
			t.Error("it was taken for a duration")
		}
	})
}
