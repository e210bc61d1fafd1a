package docker

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/host/docker"
	"github.com/natron-cm/natron/internal/value"
)

// Items is a list, or a text with commas.
type Items []string

// DecodeArg implements args.Decoder.
func (i *Items) DecodeArg(v value.Value, typed string) (err error) {
	*i, err = flatten(v, typed, ":")
	return err
}

// Pairs is a mapping, or Items that are each name=value.
type Pairs []string

// DecodeArg implements args.Decoder.
func (p *Pairs) DecodeArg(v value.Value, typed string) (err error) {
	*p, err = flatten(v, typed, "=")
	for i, pair := range *p {
		if !strings.Contains(pair, "=") {
			(*p)[i] += "="
		}
	}
	return err
}

// flatten lists texts as they were typed, since YAML reads the ports 22:22 as a number. A mapping's entries are joined by between.
func flatten(v value.Value, typed, between string) (texts []string, err error) {
	list, isList := v.(*value.List)
	if text, isText := v.(string); isText {
		for part := range strings.SplitSeq(text, ",") {
			texts = append(texts, strings.TrimSpace(part))
		}
		return slices.DeleteFunc(texts, func(part string) bool { return part == "" }), nil
	} else if !isList {
		list = value.NewList(v)
	}
	for i, item := range list.Items {
		entries := []value.Entry{{Value: item, Origin: list.Origin(i)}}
		if m, isMap := item.(*value.Map); isMap {
			entries = m.Entries()
		}
		for _, e := range entries {
			var text args.Text
			if e.Value != nil {
				if err := text.DecodeArg(value.Forced(e.Value), cmp.Or(args.TypedText(e.Origin), typed)); err != nil {
					return nil, err
				}
			}
			if e.Key != nil {
				text = args.Text(value.Str(e.Key)+between) + text
			}
			texts = append(texts, string(text))
		}
	}
	return texts, nil
}

// Words is a list, or a text that is split as a shell would.
type Words []string

// DecodeArg implements args.Decoder.
func (w *Words) DecodeArg(v value.Value, typed string) (err error) {
	if text, isText := v.(string); isText {
		*w, err = shellquote.Split(text)
	} else {
		*w, err = flatten(v, typed, ": ")
	}
	return err
}

// Size is a number of bytes, with any suffix k, m or g.
type Size int64

// DecodeArg implements args.Decoder.
func (s *Size) DecodeArg(v value.Value, _ string) error {
	text := strings.TrimSuffix(strings.ToLower(value.Str(v)), "b")
	digits := strings.TrimRight(text, "kmg")
	shift, known := map[string]int{"": 0, "k": 10, "m": 20, "g": 30}[text[len(digits):]]
	n, err := strconv.ParseFloat(digits, 64)
	if err != nil || !known {
		return fmt.Errorf("want a size such as 512m, not %s", value.Repr(v))
	}
	*s = Size(n * float64(int64(1)<<shift))
	return nil
}

// Attachment is a network that a container is in.
type Attachment struct {
	network string
	docker.Endpoint
}

// DecodeArg implements args.Decoder: a name, or a mapping of one to its settings.
func (a *Attachment) DecodeArg(v value.Value, _ string) error {
	m, isMap := v.(*value.Map)
	if !isMap {
		a.network = value.Str(v)
		return nil
	} else if m.Len() != 1 {
		return errors.New("want a list with one network in each item")
	}
	var given struct {
		Settings *value.Map `arg:"settings"`
	}
	var settings struct {
		Aliases Items    `arg:"aliases"`
		IPv4    string   `arg:"ipv4_address"`
		IPv6    string   `arg:"ipv6_address"`
		_       struct{} `unsupported:"links,link_local_ips"`
	}
	if err := args.Bind(&given, []value.Value{m.Entries()[0].Value}, nil); err != nil {
		return err
	}
	err := args.Bind(&settings, nil, given.Settings)
	a.network, a.Aliases = value.Str(m.Entries()[0].Key), settings.Aliases
	a.IPAMConfig.IPv4Address, a.IPAMConfig.IPv6Address = settings.IPv4, settings.IPv6
	return err
}

// holds ignores further aliases, as docker adds some itself.
func (a Attachment) holds(e docker.Endpoint) bool {
	return a.IPAMConfig == e.IPAMConfig && !slices.ContainsFunc(a.Aliases, func(alias string) bool { return !slices.Contains(e.Aliases, alias) })
}

func pairs(m map[string]string, between string) (all []string) {
	for _, key := range slices.Sorted(maps.Keys(m)) {
		all = append(all, key+between+m[key])
	}
	return all
}

// overlay lays name=value pairs over others.
func overlay(under, over []string) map[string]string {
	merged := map[string]string{}
	for _, pair := range slices.Concat(under, over) {
		name, text, _ := strings.Cut(pair, "=")
		merged[name] = text
	}
	return merged
}

func each[T any](items []T, text func(T) string) []string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = text(item)
	}
	return texts
}

// ports spells out a range such as 8000-8002.
func ports(text string) []string {
	first, last, _ := strings.Cut(text, "-")
	from, err := strconv.ParseUint(first, 10, 16)
	to, badEnd := strconv.ParseUint(last, 10, 16)
	if err != nil || badEnd != nil || to < from {
		return []string{text}
	}
	var all []string
	for port := from; port <= to; port++ {
		all = append(all, strconv.FormatUint(port, 10))
	}
	return all
}

// bindings gives [[ip:]host:]container[/protocol] in full, a port at a time.
func bindings(given []string) (all []string) {
	for _, text := range given {
		text, protocol, _ := strings.Cut(text, "/")
		parts := append([]string{"", ""}, strings.Split(text, ":")...)
		n := len(parts)
		address, outer, inner := strings.Trim(strings.Join(parts[2:max(2, n-2)], ":"), "[]"), ports(parts[n-2]), ports(parts[n-1])
		for i, port := range inner {
			hostPort := parts[n-2]
			if len(outer) == len(inner) {
				hostPort = outer[i]
			}
			all = append(all, binding(address, hostPort, port+"/"+cmp.Or(protocol, "tcp")))
		}
	}
	return all
}

func binding(address, hostPort, port string) string {
	if strings.Contains(address, ":") {
		address = "[" + address + "]"
	}
	return strings.TrimLeft(address+":"+hostPort+":"+port, ":")
}
