package cmd

import (
	"errors"
	"fmt"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/host/shell"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states"
)

// Stateful is the argument of that name.
type Stateful struct {
	Enabled  bool   `arg:"stateful"`
	TestName string `arg:"test_name"`
}

// DecodeArg implements args.Decoder.
func (s *Stateful) DecodeArg(v value.Value, _ string) error {
	if items, ok := value.Sequence(v); ok && len(items) == 1 {
		v = items[0]
	}
	if settings, ok := v.(*value.Map); ok {
		return args.Bind(s, []value.Value{true}, settings)
	}
	return args.Bind(s, []value.Value{v}, nil)
}

// selfReported reads what a stateful command says of itself: its whole output as a
// JSON object, or else its last line as key=value words.
func selfReported(result shell.Result) (states.Outcome, error) {
	unchanged := states.Outcome{Changes: &value.Map{}}
	if result.Stdout == "" {
		unchanged.Comment = result.Stderr
		return unchanged, nil
	}
	failed := states.Outcome{Changes: result.Value()}
	report, rest, err := readReport(result.Stdout)
	if err != nil {
		return failed, err
	}
	if comment, ok := report.Delete("comment"); ok {
		unchanged.Comment = value.Str(comment)
	}
	switch changed := strings.ToLower(value.Str(report.At("changed"))); changed {
	case "no", "false", "0", "none":
		return unchanged, nil
	case "yes", "true", "1":
		result.Stdout = rest
		report.Update(result.Value())
		return states.Outcome{Changes: report, Comment: unchanged.Comment}, nil
	default:
		return failed, fmt.Errorf("a stateful command must report changed as yes or no, not %q", changed)
	}
}

func readReport(output string) (report *value.Map, rest string, err error) {
	malformed := errors.New("a stateful command must print a JSON object, or end with a line of key=value words such as changed=yes")
	if parsed, err := value.ParseJSON(output); err == nil {
		if report, ok := parsed.(*value.Map); ok {
			return report, "", nil
		}
		return nil, "", malformed
	}
	cut := strings.LastIndexByte(output, '\n')
	words, err := shellquote.Split(output[cut+1:])
	if err != nil {
		return nil, "", malformed
	}
	report = &value.Map{}
	for _, word := range words {
		key, text, ok := strings.Cut(word, "=")
		if !ok {
			return nil, "", malformed
		}
		report.Set(key, text)
	}
	return report, output[:max(cut, 0)], nil
}
