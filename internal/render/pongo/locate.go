package pongo

import (
	"strings"

	"github.com/natron-cm/natron/internal/diag"
)

// locator finds the template line that wrote a line of output. pongo2 keeps no record of that,
// so this takes the line whose literal text accounts for most of the output's, or else the nearest.
type locator struct {
	output *diag.File
	files  []*diag.File
}

// Locate implements diag.Locator.
func (l *locator) Locate(line, _ int) diag.Pos {
	written, _ := l.output.Locate(line, 0).Excerpt()
	best, bestScore := diag.Pos{File: l.files[0]}, -1
	for _, file := range l.files {
		for i, source := range strings.Split(file.Text, "\n") {
			score := explained(written, source)
			if score > bestScore || score == bestScore && file == best.File && distance(i+1, line) < distance(best.Line, line) {
				best, bestScore = file.Locate(i+1, 0), score
			}
		}
	}
	return best
}

func distance(a, b int) int { return max(a-b, b-a) }

// explained counts the bytes of written that are source's literal text, or is -1 if source cannot give it.
func explained(written, source string) int {
	if !strings.Contains(source, "{") && source != written {
		return -1
	}
	score := 0
	for _, literal := range compiled().markup.Split(source, -1) {
		var found bool
		if _, written, found = strings.Cut(written, literal); !found {
			return -1
		}
		score += len(literal)
	}
	return score
}
