package plugin

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
)

// Host is Natron, as a plugin sees it. It is not for concurrent use.
type Host struct {
	plugin Plugin
	input  *json.Decoder
	output *json.Encoder
}

type incoming struct {
	Method string          `json:"method"`
	Name   string          `json:"name"`
	Kwargs json.RawMessage `json:"kwargs"`
	Step   Step            `json:"step"`
	Result json.RawMessage `json:"result"`
	Error  *string         `json:"error"`
	whole  json.RawMessage
}

// Main serves Natron until its job ends. What the program prints meanwhile goes to standard error.
func (p Plugin) Main() {
	h := &Host{p, json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout)}
	os.Stdout = os.Stderr
	if _, err := h.listen(); !errors.Is(err, io.EOF) {
		fmt.Fprintln(os.Stderr, "this is a plugin for Natron, and cannot follow its input:", err)
		os.Exit(1)
	}
}

// Call calls one of Natron's functions, and decodes its answer into result unless that is nil.
func (h *Host) Call(result any, function string, args []any, kwargs map[string]any) error {
	if err := h.output.Encode(map[string]any{"method": "call", "name": function, "args": args, "kwargs": kwargs}); err != nil {
		return err
	}
	answer, err := h.listen()
	switch {
	case err != nil:
		return err
	case answer.Error != nil:
		return errors.New(*answer.Error)
	case result == nil:
		return nil
	}
	return json.Unmarshal(answer.Result, result)
}

// listen serves requests until an answer comes.
func (h *Host) listen() (incoming, error) {
	for {
		var message incoming
		err := h.input.Decode(&message.whole)
		if err == nil {
			err = json.Unmarshal(message.whole, &message)
		}
		if err != nil || message.Method == "" {
			return message, err
		}
		result, err := h.serve(message)
		answer := map[string]any{"result": result}
		if err != nil {
			answer = map[string]any{"error": err.Error()}
		}
		if err := h.output.Encode(answer); err != nil {
			return message, err
		}
	}
}

// serve counts on Natron to ask only for what describe declared.
func (h *Host) serve(request incoming) (any, error) {
	p := h.plugin
	switch request.Method {
	case "describe":
		description := map[string]any{"version": Version, "functions": p.Functions, "states": p.States}
		if p.Grains != nil {
			description["grains"] = struct{}{}
		}
		if p.Pillar != nil {
			description["pillar"] = struct{}{}
		}
		return description, nil
	case "call":
		return p.Functions[request.Name].call(h, request.Kwargs)
	case "plan", "react", "apply":
		return h.serveState(request)
	case "grains":
		return p.Grains(h)
	case "pillar":
		asked, err := decode[PillarRequest](request.whole)
		if err != nil {
			return nil, err
		}
		return p.Pillar(h, asked)
	}
	return nil, fmt.Errorf("there is no method %q", request.Method)
}

func (h *Host) serveState(request incoming) (any, error) {
	state, err := h.plugin.States[request.Name].decode(request.Kwargs)
	switch {
	case err != nil:
		return nil, err
	case request.Method == "apply":
		return nil, state.Apply(h, request.Step)
	case request.Method == "react":
		return state.(Reactor).React(h)
	}
	return state.Plan(h)
}
