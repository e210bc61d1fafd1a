package format

import (
	"encoding/json"
	"encoding/xml"
	"fmt"
	"io"
	"net/url"

	"github.com/natron-cm/natron/internal/offline/validate"
	"github.com/natron-cm/natron/internal/version"
)

// object is a JSON object of a format that another party defines.
type object = map[string]any

func writeJSON(w io.Writer, document any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(document)
}

type jsonFinding struct {
	Level   string        `json:"level"`
	Rule    validate.Rule `json:"rule"`
	File    string        `json:"file"`
	Line    int           `json:"line"`
	Column  int           `json:"column"`
	Message string        `json:"message"`
	Excerpt string        `json:"excerpt,omitempty"`
	Hosts   []string      `json:"hosts,omitempty"`
	Notes   []string      `json:"notes,omitempty"`
	Help    string        `json:"help,omitempty"`
}

func (d Document) json(w io.Writer) error {
	findings := make([]jsonFinding, len(d.Findings))
	for i, f := range d.Findings {
		excerpt, _ := f.Pos.Excerpt()
		findings[i] = jsonFinding{f.Level.String(), f.Rule, d.file(f), f.Pos.Line, f.Pos.Column, f.Message, excerpt, f.Hosts, f.Notes, f.Help}
	}
	return writeJSON(w, object{
		"version": 1, "findings": findings, "hosts": d.Hosts, "stand_in_hosts": d.StandIns, "files": len(d.Files),
		"errors": d.Count(validate.Error), "warnings": d.Count(validate.Warning), "not_checked": d.Count(validate.Unchecked),
	})
}

func (d Document) sarif(w io.Writer) error {
	results, rules, listed := []object{}, []object{}, map[validate.Rule]bool{}
	for _, f := range d.Findings {
		if !listed[f.Rule] {
			listed[f.Rule], rules = true, append(rules, object{"id": f.Rule})
		}
		region := object{"startLine": max(f.Pos.Line, 1)}
		if f.Pos.Column > 0 {
			region["startColumn"], region["endColumn"] = f.Pos.Column, f.Pos.Column+max(f.Pos.Length, 1)
		}
		message, uri := explanation(f), url.URL{Path: d.file(f)}
		if f.Level == validate.Unchecked {
			message = "not checked: " + message
		}
		if uri.Path == "" {
			uri.Path = "."
		}
		results = append(results, object{
			"ruleId": f.Rule, "level": [...]string{"error", "warning", "note"}[f.Level], "message": object{"text": message},
			"locations": []object{{"physicalLocation": object{"artifactLocation": object{"uri": uri.String()}, "region": region}}},
		})
	}
	return writeJSON(w, object{
		"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0",
		"runs": []object{{
			"tool":       object{"driver": object{"name": "natron", "version": version.Number(), "rules": rules}},
			"columnKind": "unicodeCodePoints", "results": results,
		}},
	})
}

type junitSuite struct {
	XMLName  xml.Name    `xml:"testsuite"`
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Skipped  int         `xml:"skipped,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Class   string     `xml:"classname,attr"`
	Name    string     `xml:"name,attr"`
	File    string     `xml:"file,attr"`
	Failure *junitText `xml:"failure"`
	Skipped *junitText `xml:"skipped"`
	Output  string     `xml:"system-out,omitempty"`
}

type junitText struct {
	Message string `xml:"message,attr"`
	Detail  string `xml:",chardata"`
}

// junit makes a test of each finding, and a passing one of each file that has none.
func (d Document) junit(w io.Writer) error {
	suite, flagged := junitSuite{Name: "natron validate"}, map[string]bool{}
	for _, f := range d.Findings {
		file := d.file(f)
		test := junitCase{Class: file, File: file, Name: fmt.Sprintf("%s:%d:%d %s", file, f.Pos.Line, f.Pos.Column, f.Rule)}
		switch text := (&junitText{f.Message, d.detail(f)}); {
		case d.Fails(f):
			test.Failure = text
			suite.Failures++
		case f.Level == validate.Unchecked:
			test.Skipped = text
			suite.Skipped++
		default:
			test.Output = text.Detail
		}
		flagged[file], suite.Cases = true, append(suite.Cases, test)
	}
	for _, path := range d.Files {
		if file := d.relative(path); !flagged[file] {
			suite.Cases = append(suite.Cases, junitCase{Class: file, Name: file, File: file})
		}
	}
	suite.Tests = len(suite.Cases)
	text, err := xml.MarshalIndent(suite, "  ", "  ")
	if err == nil {
		_, err = fmt.Fprintf(w, "%s<testsuites>\n%s\n</testsuites>\n", xml.Header, text)
	}
	return err
}
