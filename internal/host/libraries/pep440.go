package libraries

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// pythonVersion is a version as PEP 440 orders them.
type pythonVersion struct {
	release []int  // The epoch comes first.
	stage   [4]int // The kind and number of a pre-release, the post-release, and the development release.
	local   string
}

var pythonVersionSyntax = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^v?(?:(\d+)!)?(\d+(?:\.\d+)*)(?:[-_.]?(alpha|a|beta|b|preview|pre|rc|c)[-_.]?(\d*))?` +
		`(-\d+|[-_.]?(?:post|rev|r)[-_.]?\d*)?([-_.]?dev[-_.]?\d*)?(?:\+([a-z0-9._-]+))?$`)
})

const (
	finalRelease = 'r' + 1
	notPost      = -1
	notDev       = math.MaxInt
)

func parsePythonVersion(text string) (v pythonVersion, ok bool) {
	match := pythonVersionSyntax().FindStringSubmatch(strings.ToLower(text))
	if match == nil {
		return v, false
	}
	number := func(part string) int {
		n, _ := strconv.Atoi(strings.TrimLeft(part, "-_.postrevd")) // One that is left out is 0.
		return n
	}
	for part := range strings.SplitSeq(match[1]+"."+match[2], ".") {
		v.release = append(v.release, number(part))
	}
	v.stage, v.local = [4]int{finalRelease, number(match[4]), notPost, notDev}, match[7]
	if match[5] != "" {
		v.stage[2] = number(match[5])
	}
	if match[6] != "" {
		v.stage[3] = number(match[6])
	}
	if match[3] != "" {
		if v.stage[0] = int(match[3][0]); v.stage[0] > 'b' { // c, pre and preview mean rc.
			v.stage[0] = 'r'
		}
	} else if match[5] == "" && match[6] != "" { // 1.0.dev1 comes before 1.0a1.
		v.stage[0] = 0
	}
	return v, true
}

// padded returns the first n numbers of the release.
func (v pythonVersion) padded(n int) []int { return slices.Concat(v.release, make([]int, n))[:n] }

func (v pythonVersion) isPre() bool  { return v.stage[0] != finalRelease || v.stage[3] != notDev }
func (v pythonVersion) isPost() bool { return v.stage[2] != notPost }

// pythonVersionSatisfies reports whether a version meets conditions such as ">=1.2,!=1.3.*". What it cannot read does not.
func pythonVersionSatisfies(version, conditions string) bool {
	for condition := range strings.SplitSeq(strings.ReplaceAll(conditions, " ", ""), ",") {
		operand := strings.TrimLeft(condition, "<>=!~")
		if condition != "" && !meets(version, strings.TrimSuffix(condition, operand), operand) {
			return false
		}
	}
	return true
}

func meets(version, operator, operand string) bool {
	if operator == "===" {
		return strings.EqualFold(version, operand)
	}
	operand, wildcard := strings.CutSuffix(operand, ".*")
	have, readable := parsePythonVersion(version)
	want, valid := parsePythonVersion(operand)
	if !readable || !valid {
		return false
	}
	n := max(len(have.release), len(want.release))
	byRelease := slices.Compare(have.padded(n), want.padded(n))
	order := cmp.Or(byRelease, slices.Compare(have.stage[:], want.stage[:]))
	shares := func(n int) bool { return slices.Equal(have.padded(n), want.padded(n)) }
	switch operator {
	case "==", "!=":
		equal := order == 0 && (want.local == "" || want.local == have.local)
		return (equal || wildcard && shares(len(want.release))) == (operator == "==")
	case "~=":
		return order >= 0 && shares(len(want.release)-1)
	case ">=":
		return order >= 0
	case "<=":
		return order <= 0
	case ">":
		return order > 0 && (byRelease != 0 || want.isPost() || !have.isPost())
	case "<":
		return order < 0 && (byRelease != 0 || want.isPre() || !have.isPre())
	}
	return false
}
