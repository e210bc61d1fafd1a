package plugin

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/natron-cm/natron/internal/host/command"
	"github.com/natron-cm/natron/internal/value"
)

const (
	maxMessage = 64 << 20
	maxNesting = 100
	maxStderr  = 4 << 10 // How much of its end a message quotes.
	exitGrace  = 2 * time.Second
)

// process is a running plugin. Requests nest: while it waits for the answer to a callback it can
// be sent another request, and the callback is answered only once that has ended. No lock is held
// during a callback, so plugins may call one another, from parallel states too.
type process struct {
	label   string
	input   *os.File
	output  *io.PipeReader
	lines   *bufio.Scanner
	kill    context.CancelCauseFunc
	running context.Context
	exited  chan struct{}
	ending  command.Result // Set, as is failure, before exited is closed.
	failure error

	turn   sync.Cond // Its lock is held while the plugin is at work.
	depth  int       // How many requests are open.
	broken error
	view   view
}

// start runs a plugin until ctx ends, at the latest.
func start(ctx context.Context, label string, argv []string) (*process, error) {
	stdin, input, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	output, stdout := io.Pipe()
	p := &process{label: label, input: input, output: output, lines: bufio.NewScanner(output), exited: make(chan struct{})}
	p.turn.L = &sync.Mutex{}
	p.lines.Buffer(nil, maxMessage)
	p.running, p.kill = context.WithCancelCause(ctx)
	context.AfterFunc(p.running, func() { _ = output.Close() }) // Or Run would wait to hand over what nobody reads.
	go func() {
		defer close(p.exited)
		p.ending, p.failure = command.System{}.Run(p.running, command.Spec{Argv: argv, Stdin: stdin, Stdout: stdout})
		_, _ = stdin.Close(), stdout.Close()
	}()
	return p, nil
}

// stop closes the plugin's input, which tells it to exit.
func (p *process) stop(log *slog.Logger) {
	_ = p.input.Close()
	select {
	case <-p.exited:
	case <-time.After(exitGrace):
	}
	p.kill(nil)
	<-p.exited
	if text := tail(p.ending.Stderr); text != "" {
		log.Debug("a plugin wrote to its standard error", "plugin", p.label, "text", text)
	}
}

// usable is false once the plugin has ended or been ended.
func (p *process) usable() bool {
	select {
	case <-p.exited:
		return false
	default:
		return p.running.Err() == nil
	}
}

// converse sends a request and returns the message that ends it. stamp completes each message
// just before it is sent, and serve answers the plugin's callbacks.
func (p *process) converse(ctx context.Context, request *value.Map, patience time.Duration, stamp func(*value.Map), serve func(*value.Map) *value.Map) (*value.Map, error) {
	defer context.AfterFunc(ctx, func() { p.kill(context.Cause(ctx)) })()
	p.turn.L.Lock()
	p.depth++
	mine := p.depth
	defer func() {
		p.depth--
		p.turn.Broadcast()
		p.turn.L.Unlock()
	}()
	if mine > maxNesting {
		return nil, fmt.Errorf("calls are nested in %s more than %d levels deep", p.label, maxNesting)
	}
	unlocked := func(callback *value.Map) *value.Map {
		p.turn.L.Unlock()
		defer func() {
			for p.turn.L.Lock(); p.depth != mine; {
				p.turn.Wait()
			}
		}()
		return serve(callback)
	}
	for message := request; p.broken == nil; {
		stamp(message)
		answer, err := p.exchange(message, patience)
		switch {
		case err != nil:
			p.abandon(err)
		case !answer.Has("method"):
			return answer, nil
		default:
			message = unlocked(answer)
		}
	}
	return nil, p.broken
}

var errEnded = errors.New("ended")

func (p *process) exchange(message *value.Map, patience time.Duration) (*value.Map, error) {
	line, err := value.AppendJSON(nil, message, value.JSONOptions{ItemSeparator: ",", KeySeparator: ":"})
	if err != nil {
		return nil, err
	}
	defer time.AfterFunc(patience, func() { p.kill(fmt.Errorf("gave no answer in %s (plugin_timeout)", patience)) }).Stop()
	_, _ = p.input.Write(append(line, '\n')) // If it has ended, what it printed says more.
	for p.lines.Scan() {
		text := strings.TrimSpace(p.lines.Text())
		if text == "" {
			continue
		}
		parsed, _ := value.ParseJSON(text)
		if answer, _ := parsed.(*value.Map); answer.Has("result") || answer.Has("error") || answer.Has("method") {
			return answer, nil
		}
		// A secret that is cut short could not be masked, so a long line is left out whole.
		if len(text) > maxStderr {
			text = fmt.Sprintf("(%d bytes)", len(text))
		}
		return nil, fmt.Errorf("printed a line that is no message of the plugin protocol: %s", strings.ToValidUTF8(text, "?"))
	}
	if errors.Is(p.lines.Err(), bufio.ErrTooLong) {
		return nil, fmt.Errorf("printed a line of more than %d MiB", maxMessage>>20)
	}
	return nil, errEnded
}

// abandon ends a plugin that can no longer be talked to, and says why, with its standard error.
func (p *process) abandon(why error) {
	if !errors.Is(why, errEnded) {
		p.kill(why)
	}
	<-p.exited
	switch {
	case p.running.Err() != nil:
		why = context.Cause(p.running)
	case p.failure != nil:
		why = fmt.Errorf("did not run: %s", p.failure.Error())
	default:
		why = fmt.Errorf("exited with %d before it answered", p.ending.Code)
	}
	p.broken = fmt.Errorf("the plugin %s %w", p.label, why)
	if text := tail(p.ending.Stderr); text != "" {
		p.broken = fmt.Errorf("%w; its standard error:\n%s", p.broken, text)
	}
}

// tail keeps whole lines.
func tail(text string) string {
	if len(text) > maxStderr {
		_, rest, _ := strings.Cut(text[len(text)-maxStderr:], "\n")
		text = "[...]\n" + rest
	}
	return strings.TrimSpace(strings.ToValidUTF8(text, "?"))
}
