// Package syntax turns the text of a Jinja template into a tree whose names are resolved to slots.
// A tree depends only on the text, the options and the tags, and is never changed once made.
package syntax

import "cmp"

// Options are Jinja's settings of the same names. An empty string stands for the default.
type Options struct {
	BlockStart          string `arg:"block_start_string"`
	BlockEnd            string `arg:"block_end_string"`
	VariableStart       string `arg:"variable_start_string"`
	VariableEnd         string `arg:"variable_end_string"`
	CommentStart        string `arg:"comment_start_string"`
	CommentEnd          string `arg:"comment_end_string"`
	LineStatementPrefix string `arg:"line_statement_prefix"`
	LineCommentPrefix   string `arg:"line_comment_prefix"`
	NewlineSequence     string `arg:"newline_sequence"`
	TrimBlocks          bool   `arg:"trim_blocks"`
	LstripBlocks        bool   `arg:"lstrip_blocks"`
	KeepTrailingNewline bool   `arg:"keep_trailing_newline"`
}

func (o Options) withDefaults() Options {
	o.BlockStart, o.BlockEnd = cmp.Or(o.BlockStart, "{%"), cmp.Or(o.BlockEnd, "%}")
	o.VariableStart, o.VariableEnd = cmp.Or(o.VariableStart, "{{"), cmp.Or(o.VariableEnd, "}}")
	o.CommentStart, o.CommentEnd = cmp.Or(o.CommentStart, "{#"), cmp.Or(o.CommentEnd, "#}")
	o.NewlineSequence = cmp.Or(o.NewlineSequence, "\n")
	return o
}

// Tag is a statement that the host adds to the language.
type Tag struct {
	Name   string
	Kind   TagKind
	End    string // The name of the closing tag, for the kinds with a body.
	Filter string // Turns the rendered text into the value that is assigned.
}

// TagKind is the form of a Tag.
type TagKind int

// The forms of a tag.
const (
	ImportTag  TagKind = iota // {% name "file" as target [with context] %}
	CaptureTag                // {% name as target %}body{% end %}
	LabelTag                  // {% name as "label" %}body{% end %}, which only runs the body.
)
