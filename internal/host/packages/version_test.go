package packages

import (
	"cmp"
	"os/exec"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/natron-cm/natron/internal/host"
)

func TestVersionsAscend(t *testing.T) {
	for versions, compare := range map[string]func(a, b string) int{
		"1.0~~ 1.0~rc1 1.0 1.0-1 1.0a 1.0+b1 1.0.1 1.9 1.10 1.100000000000000000000 1:0.1": compareDebian,
		"1.0~rc1-1 1.0-1 1.0-2.el9 1.0-10 1.0^git1-1 1.0a-1 1.0.1-1 1.9-1 1.10-1 1:0.1-1":  compareRPM,
	} {
		all := strings.Fields(versions)
		for i, a := range all {
			for j, b := range all {
				if got := compare(a, b); got != cmp.Compare(i, j) {
					t.Errorf("%s against %s gave %d", a, b, got)
				}
			}
		}
	}
}

func TestDebianVersionsAreOrderedAsDpkgOrdersThem(t *testing.T) {
	if _, err := exec.LookPath("dpkg"); err != nil {
		t.Skip("dpkg is not installed")
	}
	version := rapid.StringMatching(`([01]:)?[01][01a.+~]{0,3}(-[01a~]{1,2})?`)
	rapid.Check(t, func(t *rapid.T) {
		a, b := version.Draw(t, "a"), version.Draw(t, "b")
		relation := []string{"lt", "eq", "gt"}[compareDebian(a, b)+1]
		if err := exec.Command("dpkg", "--compare-versions", a, relation, b).Run(); err != nil {
			t.Fatalf("dpkg denies %s %s %s", a, relation, b)
		}
	})
}

func TestConditionsOnVersions(t *testing.T) {
	for conditions, want := range map[string]bool{
		"": true, "1.10-2": true, "1:1.10-2": true, "2:1.10-2": false, "1.1*": true, "1.2*": false, "!=1.1*": false, "1.10": false,
		">=1.9, <2": true, ">1.10-2": false, "<=1.10-2": true, "!=1.10-2": false, "==1.10-2": true, "<1:1.0": false,
	} {
		if got, err := (Manager{p: apt{}}).Allows(t.Context(), host.Reader{}, conditions, "1:1.10-2", Options{}); got != want || err != nil {
			t.Errorf("%q gave %v, %v", conditions, got, err)
		}
	}
	if _, err := (Manager{p: apt{}}).Allows(t.Context(), host.Reader{}, "=>1", "1", Options{}); err == nil {
		t.Error("=>1 was taken for a condition")
	}
}
