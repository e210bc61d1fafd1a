package filters

import (
	"errors"
	"fmt"
	"strings"
	"unicode"

	"github.com/natron-cm/natron/internal/value"
)

// toXML writes a mapping with one key, the root element. Within an element, a scalar is an
// attribute, a mapping is a child, and a list repeats its key as children.
func toXML(document *value.Map) (string, error) {
	if document.Len() != 1 {
		return "", errors.New("XML needs a mapping with one key, the root element")
	}
	w := xmlWriter{escaper: strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", `"`, "&quot;")}
	w.WriteString("<?xml version=\"1.0\" ?>\n")
	root := document.Entries()[0]
	err := w.element(value.Str(root.Key), root.Value, 0)
	return w.String(), err
}

type xmlWriter struct {
	strings.Builder
	escaper *strings.Replacer
}

func checkXMLName(name string) error {
	if name == "" || strings.ContainsAny(name[:1], "0123456789-.") || strings.ContainsFunc(name, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-.:", r)
	}) {
		return fmt.Errorf("%q cannot be a name in XML", name)
	}
	return nil
}

func (w *xmlWriter) element(name string, v value.Value, depth int) error {
	if depth > value.MaxDepth {
		return value.ErrTooDeep
	}
	if items, ok := value.Sequence(v); ok {
		for _, item := range items {
			if _, nested := value.Sequence(item); nested {
				return errors.New("XML has no form for a list directly within a list")
			}
			if err := w.element(name, item, depth); err != nil {
				return err
			}
		}
		return nil
	}
	margin := strings.Repeat(" ", depth)
	w.WriteString(margin + "<" + name)
	m, isMap := v.(*value.Map)
	children, err := w.attributes(m)
	switch {
	case !isMap && v != nil && v != "":
		fmt.Fprintf(w, ">%s</%s>\n", w.escaper.Replace(value.Str(v)), name)
	case children == nil:
		w.WriteString("/>\n")
	default:
		w.WriteString(">\n")
		for _, child := range children {
			if err := w.element(value.Str(child.Key), child.Value, depth+1); err != nil {
				return err
			}
		}
		fmt.Fprintf(w, "%s</%s>\n", margin, name)
	}
	return errors.Join(checkXMLName(name), err)
}

// attributes writes a mapping's scalars, and returns its other entries.
func (w *xmlWriter) attributes(m *value.Map) (children []value.Entry, err error) {
	for _, e := range m.Entries() {
		switch e.Value.(type) {
		case *value.Map, *value.List:
			children = append(children, e)
		default:
			err = errors.Join(err, checkXMLName(value.Str(e.Key)))
			fmt.Fprintf(w, ` %s="%s"`, value.Str(e.Key), w.escaper.Replace(value.Str(e.Value)))
		}
	}
	return children, err
}
