package syntax

import (
	"slices"
	"unicode/utf8"

	"github.com/natron-cm/natron/internal/value"
)

// Template is a parsed and resolved template.
type Template struct {
	Source string // With every line ending as \n. Spans refer to it.
	Root   *Function
	Blocks []*Block
	Uses   []*Filter // The filters and tests that must exist even if they are never run.
	Names  []string  // Every name that is assigned, for suggestions.
	lines  []int32   // Where each line starts.
}

// Position gives the line and column of a byte of Source, counting from 1.
func (t *Template) Position(offset int32) (line, column int) {
	line, _ = slices.BinarySearch(t.lines, offset+1)
	return line, utf8.RuneCountInString(t.Source[t.lines[line-1]:offset]) + 1
}

// Span is a range of bytes in a template's Source.
type Span struct{ Start, End int32 }

// Where implements Node.
func (s Span) Where() Span { return s }

// Node is a statement or an expression.
type Node interface{ Where() Span }

// Expr is a Node that has a value.
type Expr = Node

// Function is code that runs in a frame of its own: a template, a block, a macro or a recursive loop.
type Function struct {
	Level int // How many functions enclose it.
	Slots int
	Scope *Scope
}

// Scope is a body whose assignments are not seen outside it.
type Scope struct {
	Body     []Node
	Locals   []*Variable              // To be reset on entry.
	Implicit [implicitCount]*Variable // Nil for those that the body does not use.
}

// The names that a scope provides without their being assigned.
const (
	LoopName = iota
	CallerName
	VarargsName
	KwargsName
	SelfName
	SuperName
	implicitCount
)

// Variable is what a name means in one scope.
type Variable struct {
	Name     string
	Key      value.Value // Name, boxed once.
	Level    int         // Of the function whose frame holds it.
	Slot     int         // -1 if nothing assigns it.
	Outer    *Variable   // The variable that it hides, whose value it starts with.
	Inherits bool        // While it is unset, it has the value that the template was given.
	TopLevel bool        // Blocks and importers see it too.
}

// Statements. Macros, imports, and set, filter and call blocks are a Set or Print of an expression.
type (
	// Text is copied to the output.
	Text struct {
		Span
		Text string
	}
	// Print writes a value.
	Print struct {
		Span
		Value     Expr
		Unescaped bool
	}
	// Do evaluates an expression for its effect.
	Do struct {
		Span
		Value Expr
	}
	// If runs the first branch whose test is true or missing.
	If struct {
		Span
		Branches []Branch
		Close    int32 // Where the statement ends.
	}
	// Branch is one arm of an If.
	Branch struct {
		Test Expr
		Body []Node
	}
	// For is a loop. Its Test sees the item through TestTarget, in a scope of its own.
	For struct {
		Span
		Target, Items    Expr
		TestTarget, Test Expr
		Body, Else       *Scope
		Recursive        *Function
		Close            int32 // Where the statement ends.
	}
	// Jump is break or continue.
	Jump struct {
		Span
		Break bool
	}
	// Set assigns to a Name, an Attribute of a namespace, or a Tuple of targets.
	Set struct {
		Span
		Target, Value Expr
		Private       bool // An import, which is not exported again.
	}
	// With runs a scope with some names set. It is also the autoescape block.
	With struct {
		Span
		Targets, Values []Expr
		Autoescape      Expr
		Scope           *Scope
	}
	// FromImport takes names out of a template.
	FromImport struct {
		Span
		Module  *Import
		Names   []*Name // Only their text and place.
		Targets []*Name
	}
	// Include writes another template's output.
	Include struct {
		Import
		IgnoreMissing bool
	}
	// Extends names the parent template.
	Extends struct {
		Span
		Template Expr
	}
	// Block defines a block and shows it.
	Block struct {
		Span
		Name             string
		Scoped, Required bool
		Function         *Function
		Visible          []*Variable
	}
)

// Expressions.
type (
	// Literal is a constant that cannot be changed.
	Literal struct {
		Span
		Value value.Value
	}
	// Name reads or names a variable.
	Name struct {
		Span
		Name     string
		Variable *Variable
	}
	// List makes a list.
	List struct {
		Span
		Items []Expr
	}
	// Tuple makes a tuple.
	Tuple struct {
		Span
		Items []Expr
	}
	// Dict makes a dict.
	Dict struct {
		Span
		Keys, Values []Expr
	}
	// Attribute is x.name. Its span covers the dot and the name.
	Attribute struct {
		Span
		Of   Expr
		Name string
		Key  value.Value // Name, boxed once.
	}
	// Item is x[key]. Its span covers the brackets.
	Item struct {
		Span
		Of, Key Expr
	}
	// Slice is x[from:to:step]; any of the three may be nil.
	Slice struct {
		Span
		Of, From, To, Step Expr
	}
	// Unary is not, - or +.
	Unary struct {
		Span
		Operator Operator
		Operand  Expr
	}
	// Binary is arithmetic, and, or or. Its span covers the operator.
	Binary struct {
		Span
		Operator    Operator
		Left, Right Expr
	}
	// Concat is a chain of ~.
	Concat struct {
		Span
		Parts []Expr
	}
	// Compare is a chain of comparisons, such as a < b <= c.
	Compare struct {
		Span
		Operands  []Expr
		Operators []Operator
	}
	// Conditional is `then if test else otherwise`. Else may be nil.
	Conditional struct {
		Span
		Test, Then, Else Expr
	}
	// Call calls a value. Its span covers the last part of the callee.
	Call struct {
		Span
		Callee Expr
		Arguments
	}
	// Filter applies a filter or a test. Its span covers the name.
	Filter struct {
		Span
		Of     Expr
		Name   string
		IsTest bool
		Arguments
	}
	// Macro makes a macro, or the caller of a call block. Defaults belong to the last parameters.
	Macro struct {
		Span
		Name       string
		Parameters []*Name
		Defaults   []Expr
		Function   *Function
	}
	// Capture renders a body to a string or, for a Tag, to an object that keeps its source map.
	Capture struct {
		Span
		Scope  *Scope
		Mapped bool
	}
	// Import runs a template and gives what it exports.
	Import struct {
		Span
		Template    Expr
		WithContext bool
		Visible     []*Variable // The variables to pass with context.
	}
)

// Arguments are those of a call. Spread and SpreadNamed are *args and **kwargs.
type Arguments struct {
	Positional          []Expr
	Names               []value.Value
	Named               []Expr
	Spread, SpreadNamed Expr
}

// Operator is a unary, binary or comparing operator.
type Operator uint8

// The operators.
const (
	Or Operator = iota
	And
	Add
	Subtract
	Multiply
	Divide
	FloorDivide
	Modulo
	Power
	Equal
	NotEqual
	Less
	LessOrEqual
	Greater
	GreaterOrEqual
	In
	NotIn
	Not
)

func (o Operator) String() string {
	return [...]string{"or", "and", "+", "-", "*", "/", "//", "%", "**", "==", "!=", "<", "<=", ">", ">=", "in", "not in", "not"}[o]
}
