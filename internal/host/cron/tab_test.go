package cron

import (
	"testing"

	"pgregory.net/rapid"
)

func TestEveryJobReadsBackAndSettles(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var text string
		for range 4 {
			job := Job{
				Command:    rapid.StringMatching(`[a-c]( {1,2}[A=#%é])?`).Draw(t, "command"),
				Identifier: rapid.SampledFrom([]string{"", "one", "two words"}).Draw(t, "identifier"),
				Comment:    rapid.StringMatching(`[a# \n]{0,5}`).Draw(t, "comment"),
				Special:    rapid.SampledFrom([]string{"", "", "@daily"}).Draw(t, "special"),
				Disabled:   rapid.Bool().Draw(t, "disabled"),
			}
			for i := range job.Times {
				job.Times[i] = rapid.SampledFrom([]string{"*", "*/5", "1,2", "random", "10:2"}).Draw(t, "time")
			}
			tab := Parse(text)
			if _, err := SetJob(job)(&tab); err != nil {
				t.Fatal(err)
			}
			text = tab.String()
			if outcome, err := SetJob(job)(new(Parse(text))); outcome != Present {
				t.Fatalf("%+v is %s (%v) in\n%s", job, outcome, err, text)
			}
		}
	})
}

func TestLinesAddedByHandAreKept(t *testing.T) {
	tab := Parse("own\n" + managedMark + "\nA = b\n1\t2 * * *\tjob  a\nodd\n# last\n")
	if got, want := tab.String(), "own\n"+managedMark+"\nA=b\n1 2 * * * job  a\nodd\n# last\n"; got != want {
		t.Errorf("got %q", got)
	}
}

func TestTextCannotAddALineOrField(t *testing.T) {
	every := [5]string{"*", "*", "*", "*", "*"}
	for i, edit := range []Edit{
		SetJob(Job{Times: every, Command: "a\n* * * * * b"}), SetJob(Job{Times: every, Command: "a", Identifier: "x\ny"}), SetJob(Job{Times: every}),
		SetJob(Job{Times: [5]string{"1 2", "*", "*", "*", "*"}, Command: "a"}), SetJob(Job{Special: "daily", Command: "a"}),
		SetVariable("A", "b\n@daily c"), SetVariable("A=B", "c"),
	} {
		if _, err := edit(&Tab{}); err == nil {
			t.Errorf("edit %d was accepted", i)
		}
	}
}

func TestAnEditLeavesOtherCopiesOfATabAlone(t *testing.T) {
	text := managedMark + "\nA=1\nB=2\n@daily a\n@daily b\n"
	tab := Parse(text)
	for i, edit := range []Edit{
		SetJob(Job{Special: "@reboot", Command: "a"}), RemoveJob(Job{Command: "a"}), SetVariable("A", "3"), RemoveVariable("A"),
	} {
		own := tab
		if _, err := edit(&own); err != nil || own.String() == text || tab.String() != text || own.Jobs[own.find("", "b")].Command != "b" {
			t.Errorf("edit %d gave %q and left %q: %v", i, own, tab, err)
		}
	}
}
