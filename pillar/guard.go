package pillar

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/memo"
	"github.com/natron-cm/natron/internal/render"
	"github.com/natron-cm/natron/internal/secret/seal"
	"github.com/natron-cm/natron/internal/text/textfile"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/internal/yaml/saltyaml"
)

// commaStandIn is a private-use character, which neither YAML nor a template takes for anything.
const commaStandIn = "\ue000"

// guard refuses data to which a grain's text has added keys or includes. If a grain that the
// file read holds YAML's punctuation, the file is rendered again with that made harmless,
// and must give the same keys. That holds whatever filters the template put the grain through.
// It must decrypt the same values too, or a host could have the master open any secret in the repository.
func (c *compiler) guard(ctx context.Context, r *recorder, file render.File, data value.Value, opened *seal.Opened) error {
	for _, commas := range []bool{false, true} {
		harmless := withoutSyntax
		if commas {
			harmless = func(text string) string { return strings.ReplaceAll(text, ",", commaStandIn) }
		}
		grains, changed := c.disarm(r, harmless)
		if len(changed) == 0 {
			continue
		}
		probe := &recorder{seen: map[input]string{}}
		if commas && c.onlySplitsCommas(ctx, probe, file, grains.Copy()) {
			continue
		}
		s, recorded := c.isolate(probe, file, grains)
		twin, err := render.SLS(ctx, s, recorded)
		origin, added := addition(data, twin)
		pos, names := cmp.Or(origin.Pos(), diag.Pos{File: &diag.File{Name: file.Name, Path: file.Tree.Path(file.Name)}}), strings.Join(changed, " or ")
		if err != nil || added {
			return diag.Errorf(pos, "the text of grain %s would add keys or includes to this file", names).
				WithHelp("a grain may only be a value here: print it with the json filter, or correct the grain")
		}
		if opened.Beyond(memo.Of[seal.Opened](s.Memo)) {
			return diag.Errorf(pos, "the text of grain %s would be decrypted as a secret of this file", names)
		}
	}
	return nil
}

// onlySplitsCommas tells a template that loops over "web,db".split(',') from one that prints the
// commas between braces: putting them back into the finished text changes nothing for the first.
func (c *compiler) onlySplitsCommas(ctx context.Context, probe *recorder, file render.File, grains *value.Map) bool {
	data, err := file.Tree.Read(ctx, file.Name)
	if err != nil {
		return false
	}
	source, err := textfile.Clean(file.Name, data)
	if err != nil {
		return false
	}
	jinjaOnly := func(grains *value.Map) (value.Value, error) {
		s, file := c.isolate(probe, file, grains)
		file.Vars.Set("sls", file.SLS)
		// The blank line turns a #! line into a comment.
		return render.Pipeline(ctx, s, render.Text{Engine: "jinja", Tree: file.Tree, Saltenv: file.Saltenv, Name: file.Name, Source: []byte("\n" + source), Vars: file.Vars})
	}
	rendered, err := jinjaOnly(grains)
	if err != nil { // If only for want of the commas, as with split(',')[1], the template takes the text apart.
		_, err = jinjaOnly(c.grains.Copy())
		return err == nil
	}
	text := value.Str(rendered)
	without, err := saltyaml.Load(text, nil)
	if err != nil {
		return false
	}
	with, err := saltyaml.Load(strings.ReplaceAll(text, commaStandIn, ","), nil)
	_, added := addition(with, without)
	return err == nil && !added
}

// disarm copies the grains, with the text of those that r saw read made harmless, and names those that this changed.
func (c *compiler) disarm(r *recorder, harmless func(string) string) (grains *value.Map, changed []string) {
	_, all := r.seen[input{kind: grainInput, whole: true}]
	for key, v := range c.grains.All() {
		if _, read := r.seen[input{kind: grainInput, name: value.Str(key)}]; !read && !all {
			continue
		}
		before := value.MapOf(key, v)
		if after := mapText(before, harmless, 0).(*value.Map); !value.Equal(before, after) {
			if grains == nil {
				grains = c.grains.Copy()
			}
			grains.Delete(key)
			grains.Update(after)
			changed = append(changed, strconv.Quote(value.Str(key)))
		}
	}
	return grains, changed
}

func mapText(v value.Value, change func(string) string, depth int) value.Value {
	if depth > value.MaxDepth {
		return nil
	}
	switch v := v.(type) {
	case string:
		return change(v)
	case *value.Deferred: // It prints as this.
		return change(v.Notation())
	case value.Bytes:
		return value.Bytes(change(string(v)))
	case *value.Map:
		m := value.NewMap(v.Len())
		for key, inner := range v.All() {
			m.Set(mapText(key, change, depth+1), mapText(inner, change, depth+1))
		}
		return m
	case *value.List:
		return value.NewList(mapText(value.Tuple(v.Items), change, depth).(value.Tuple)...)
	case value.Tuple:
		items := make(value.Tuple, len(v))
		for i, item := range v {
			items[i] = mapText(item, change, depth+1)
		}
		return items
	}
	return v
}

// withoutSyntax replaces each character that could end a YAML scalar, start something else, or widen an include.
func withoutSyntax(text string) string {
	if strings.EqualFold(strings.TrimSpace(text), "include") {
		return "included"
	}
	runes := []rune(text)
	for i, r := range runes {
		inWord := i+1 < len(runes) && (isWordly(runes[i+1]) || runes[i+1] == r || runes[i+1] == '/')
		// The lines of a PGP message need no punctuation, but its first is known by its dashes.
		if r == '-' && i >= 2 && string(runes[i-2:i]) == "--" || strings.ContainsRune("\"'`\\{}[]*?&!|<>\u2028\u2029", r) || unicode.IsControl(r) ||
			(r == ':' || r == '-' && (i == 0 || runes[i-1] == ' ')) && !inWord || r == ' ' && i == 0 {
			runes[i] = '_'
		}
	}
	return string(runes)
}

func isWordly(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// addition finds a key or include that data has and its harmless twin lacks.
func addition(data, twin value.Value) (origin *value.Origin, found bool) {
	expected := map[string]int{}
	outline(twin, "", func(path string, _ *value.Origin) { expected[path]++ })
	outline(data, "", func(path string, at *value.Origin) {
		if expected[path]--; expected[path] < 0 && !found {
			origin, found = at, true
		}
	})
	return origin, found
}

// outline visits the path of each key, and each include. Punctuation is left out, as the twins differ in that.
func outline(v value.Value, path string, visit func(path string, origin *value.Origin)) {
	if strings.Count(path, "/") > value.MaxDepth {
		return
	}
	if m, ok := v.(*value.Map); ok {
		for _, e := range m.Entries() {
			inner := path + "/" + skeleton(e.Key)
			visit(inner, e.Origin)
			outline(e.Value, inner, visit)
		}
	}
	if list, ok := v.(*value.List); ok {
		for i, item := range list.Items {
			if path == "/include" {
				visit(path+"/"+includeOutline(item), list.Origin(i))
			}
			outline(item, path+"/", visit)
		}
	}
}

func includeOutline(item value.Value) string {
	if m, ok := item.(*value.Map); ok && m.Len() > 0 {
		item = m.Entries()[0].Key
	}
	name, _ := item.(string)
	return skeleton(name) + strconv.Itoa(len(slices.DeleteFunc([]rune(name), func(r rune) bool { return !strings.ContainsRune("*?[", r) })))
}

func skeleton(key value.Value) string {
	return string(slices.DeleteFunc([]rune(value.Str(key)), func(r rune) bool { return !isWordly(r) }))
}
