package repos

import (
	"cmp"
	"maps"
	"net/textproto"
	"slices"
	"strings"
)

// aptSource is one type of one suite at one URI: a line of sources.list(5).
type aptSource struct {
	kind, uri, suite string
	components       []string
	options          []string // As key=value.
	disabled         bool
	comment          string
}

// parseAptLine also reads a source that is commented out.
func parseAptLine(line string) (s aptSource, ok bool) {
	line = strings.TrimSpace(line)
	s.disabled = strings.HasPrefix(line, "#")
	line, s.comment, _ = strings.Cut(strings.TrimLeft(line, "# \t"), "#")
	s.comment = strings.TrimSpace(s.comment)
	fields := strings.Fields(line)
	if len(fields) < 3 || fields[0] != "deb" && fields[0] != "deb-src" {
		return s, false
	}
	s.kind, fields = fields[0], fields[1:]
	if options, hasOptions := strings.CutPrefix(strings.Join(fields, " "), "["); hasOptions {
		options, rest, _ := strings.Cut(options, "]")
		s.options, fields = strings.Fields(options), strings.Fields(rest)
	}
	if len(fields) < 2 || !strings.Contains(fields[0], ":") {
		return s, false
	}
	s.uri, s.suite, s.components = fields[0], fields[1], fields[2:]
	return s, true
}

func (s aptSource) line() string {
	words := []string{s.kind}
	if s.disabled {
		words = []string{"#", s.kind}
	}
	if len(s.options) > 0 {
		words = append(words, "["+strings.Join(s.options, " ")+"]")
	}
	words = append(append(words, s.uri, s.suite), s.components...)
	if s.comment != "" {
		words = append(words, "#", s.comment)
	}
	return strings.Join(words, " ")
}

func (s aptSource) option(key string) string {
	for _, option := range s.options {
		if text, ok := strings.CutPrefix(option, key+"="); ok {
			return text
		}
	}
	return ""
}

func (s *aptSource) setOption(key, text string) {
	if text != "" && s.option(key) != text {
		s.options = append(slices.DeleteFunc(s.options, func(option string) bool { return strings.HasPrefix(option, key+"=") }), key+"="+text)
	}
}

func sameSet(a, b []string) bool {
	return slices.Equal(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b)))
}

func overlap(a, b []string) bool {
	return len(a)+len(b) == 0 || slices.ContainsFunc(a, func(word string) bool { return slices.Contains(b, word) })
}

// overlaps reports whether two sources would fetch some of the same lists.
func (s aptSource) overlaps(other aptSource) bool {
	mine, theirs := s.option("arch"), other.option("arch")
	return s.kind == other.kind && strings.TrimRight(s.uri, "/") == strings.TrimRight(other.uri, "/") && s.suite == other.suite &&
		overlap(s.components, other.components) && (mine == "" || theirs == "" || overlap(strings.Split(mine, ","), strings.Split(theirs, ",")))
}

// satisfies is for a source that overlaps the wanted one. An existing key is kept if none is asked for.
func (s aptSource) satisfies(want aptSource) bool {
	if want.option("signed-by") == "" {
		want.options = slices.Clone(want.options)
		want.setOption("signed-by", s.option("signed-by"))
	}
	return s.disabled == want.disabled && sameSet(s.components, want.components) && sameSet(s.options, want.options) &&
		(want.comment == "" || want.comment == s.comment)
}

// aptBlock is a line of a .list file, or a paragraph of a .sources file, and the sources in it.
type aptBlock struct {
	text    string
	sources []aptSource
	rest    string // A paragraph's lines but for those that list its sources.
}

func listBlocks(lines []string) []aptBlock {
	blocks := make([]aptBlock, len(lines))
	for i, line := range lines {
		blocks[i].text = line
		if s, ok := parseAptLine(line); ok {
			blocks[i].sources = []aptSource{s}
		}
	}
	return blocks
}

func paragraphBlocks(lines []string) (blocks []aptBlock) {
	for len(lines) > 0 {
		end := slices.IndexFunc(lines, func(line string) bool { return strings.TrimSpace(line) == "" })
		if end < 0 {
			end = len(lines)
		}
		end = max(end, 1)
		blocks, lines = append(blocks, parseParagraph(lines[:end])), lines[end:]
	}
	return blocks
}

// optionFields maps the fields of a paragraph to the options of a line, where their names differ.
func optionFields() map[string]string {
	return map[string]string{"architectures": "arch", "languages": "lang", "targets": "target"}
}

func parseParagraph(lines []string) aptBlock {
	block, fields, key := aptBlock{text: strings.Join(lines, "")}, map[string][]string{}, ""
	listing := []string{"types", "uris", "suites", "components"}
	var s aptSource
	for _, line := range lines {
		text := line
		if comment, ok := strings.CutPrefix(line, "#"); ok {
			block.rest, s.comment = block.rest+line, strings.TrimSpace(comment)
			continue
		} else if line[0] != ' ' && line[0] != '\t' {
			key, text, _ = strings.Cut(line, ":")
			key = strings.ToLower(strings.TrimSpace(key))
		}
		if fields[key] = append(fields[key], strings.Fields(text)...); !slices.Contains(listing, key) {
			block.rest += line
		}
	}
	s.components, s.disabled = fields["components"], slices.Contains(fields["enabled"], "no")
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		if !slices.Contains(listing, key) && key != "enabled" && !strings.HasPrefix(key, "x-") {
			s.setOption(cmp.Or(optionFields()[key], key), strings.Join(fields[key], ","))
		}
	}
	for _, s.kind = range fields["types"] {
		for _, s.uri = range fields["uris"] {
			for _, s.suite = range fields["suites"] {
				block.sources = append(block.sources, s)
			}
		}
	}
	return block
}

// paragraph writes the fields that list a source, and then rest.
func (s aptSource) paragraph(rest string) string {
	text := "Types: " + s.kind + "\nURIs: " + s.uri + "\nSuites: " + s.suite + "\n"
	if len(s.components) > 0 {
		text += "Components: " + strings.Join(s.components, " ") + "\n"
	}
	return text + rest
}

// optionLines writes a source's options as a paragraph's fields.
func (s aptSource) optionLines() (text string) {
	for _, option := range s.options {
		key, words, _ := strings.Cut(option, "=")
		for field, name := range optionFields() {
			if name == key {
				key = field
			}
		}
		text += textproto.CanonicalMIMEHeaderKey(key) + ": " + strings.ReplaceAll(words, ",", " ") + "\n"
	}
	if s.disabled {
		text += "Enabled: no\n"
	}
	if s.comment != "" {
		text += "# " + s.comment + "\n"
	}
	return text
}
