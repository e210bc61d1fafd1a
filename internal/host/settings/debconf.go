package settings

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/conf"
	"github.com/natron-cm/natron/internal/host/files"
)

// Answer is a package's answer to one of debconf's questions.
type Answer struct{ Package, Question, Type, Value string }

var answerLine = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\s*([^#\s]\S*)\s+(\S+)\s+(\S+)(?:\s(.*))?$`) })

// ParseAnswers reads the format of debconf-set-selections.
func ParseAnswers(text string) (answers []Answer, err error) {
	for i, line := range conf.Split(strings.ReplaceAll(text, "\\\n", "")) {
		if found := answerLine().FindStringSubmatch(line); found != nil {
			answers = append(answers, Answer{found[1], found[2], found[3], found[4]})
		} else if line = strings.TrimSpace(line); line != "" && line[0] != '#' && err == nil {
			err = fmt.Errorf("line %d needs a package, a question, a type and a value", i+1)
		}
	}
	return answers, err
}

// Answers lists all that debconf holds. It needs the debconf-utils package.
func Answers(ctx context.Context, h host.Reader) (answers []Answer, err error) {
	lines, err := conf.AskLines(ctx, h, "debconf-get-selections")
	for _, line := range lines {
		if f := strings.SplitN(line, "\t", 4); len(f) == 4 && !strings.HasPrefix(line, "#") {
			answers = append(answers, Answer{f[0], f[1], f[2], f[3]})
		}
	}
	return answers, err
}

// Unanswered returns those of the answers that debconf does not hold.
func Unanswered(ctx context.Context, h host.Reader, want []Answer) ([]Answer, error) {
	has, err := Answers(ctx, h)
	return slices.DeleteFunc(slices.Clone(want), func(a Answer) bool {
		if foreseen, found := conf.Foreseen[Answer](h, a.Question); found {
			return foreseen == a
		}
		return slices.Contains(has, a)
	}), err
}

// SetAnswers returns what gives debconf answers.
func SetAnswers(answers []Answer) (changes conf.Changes, err error) {
	var lines []string
	for _, a := range answers {
		if err := cmp.Or(conf.CheckWords("package or question", a.Package, a.Question), conf.CheckLine("value of "+a.Question, a.Value)); err != nil {
			return nil, err
		} else if strings.HasSuffix(a.Value, `\`) {
			return nil, fmt.Errorf("debconf cannot take the value of %s, which ends in a backslash", a.Question)
		} else if !slices.Contains(strings.Fields("select boolean string multiselect note password text title seen"), a.Type) {
			return nil, fmt.Errorf("%s has the unknown type %q", a.Question, a.Type) // The tool would only warn.
		}
		lines = append(lines, strings.Join([]string{a.Package, a.Question, a.Type, a.Value}, " "))
		changes = append(changes, conf.Note(a.Question, a))
	}
	if len(lines) == 0 {
		return nil, nil
	}
	set := conf.Run(conf.Feed(conf.Join(lines), "debconf-set-selections"))
	set.Foresee = files.Sequence(changes...).Foresee
	return conf.Changes{set}, nil
}
