package cmd

import (
	"context"
	"fmt"
	"strings"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/command/powershell"
	"github.com/natron-cm/natron/internal/host/shell"
	"github.com/natron-cm/natron/internal/value"
)

// PowerShell runs a PowerShell command and returns its objects as data. The shell is powershell, or pwsh if given.
type PowerShell struct {
	Command
	Depth *int `arg:"depth"` // How many levels of each object to keep; PowerShell's default is 2.

	_ struct{} `inert:"encode_cmd"` // A command reaches PowerShell intact without it.
}

func (f PowerShell) convert(ctx context.Context, s *call.Scope, h host.Writer) (result shell.Result, data value.Value, err error) {
	if f.Shell == "" {
		f.Shell = "powershell"
	} else if !powershell.Is(f.Shell) {
		return result, nil, fmt.Errorf("the shell must be powershell or pwsh, not %s", f.Shell)
	}
	items, isList := value.Sequence(f.Cmd)
	if !isList {
		items = []value.Value{f.Cmd}
	}
	words := make([]string, len(items))
	for i, item := range items {
		words[i] = value.Str(item)
	}
	script := strings.Join(words, " ")
	if f.EncodedCmd {
		if script, err = powershell.Decode(script); err != nil {
			return result, nil, err
		}
	}
	f.Cmd, f.EncodedCmd = powershell.AsJSON(script, f.Depth), false
	if result, err = f.execute(ctx, s, h); err != nil {
		return result, nil, err
	}
	var text string
	if result.Stdout, text = powershell.CutJSON(result.Stdout); text != "" {
		if data, err = value.ParseJSON(text); err != nil {
			err = fmt.Errorf("cannot read PowerShell's output: %w", err)
		}
	}
	return result, data, err
}

// Run implements call.Action.
func (f PowerShell) Run(ctx context.Context, s *call.Scope, h host.Writer) (value.Value, error) {
	result, data, err := f.convert(ctx, s, h)
	if data != nil || err != nil {
		return data, err
	}
	if result.Code != 0 && !f.IgnoreRetcode && s.IsDirect() {
		return nil, result.Err() // An operator would otherwise get a failure with no reason.
	}
	return result.Stdout, nil
}

// PowerShellAll is cmd.powershell, but returns the pid, retcode and stderr, with the data as result and any other output as stdout.
type PowerShellAll struct {
	PowerShell
	ForceList bool `arg:"force_list"` // Make result a list even for one object, or none.
}

// Run implements call.Action.
func (f PowerShellAll) Run(ctx context.Context, s *call.Scope, h host.Writer) (value.Value, error) {
	result, data, err := f.convert(ctx, s, h)
	all := result.Value()
	if result.Stdout == "" {
		all.Delete("stdout")
	}
	if _, isList := data.(*value.List); f.ForceList && data == nil {
		data = value.NewList()
	} else if f.ForceList && !isList {
		data = value.NewList(data)
	}
	if data != nil {
		all.Set("result", data)
	}
	return all, err
}
