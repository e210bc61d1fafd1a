package diag

import (
	"fmt"
	"iter"
	"strings"

	"github.com/agext/levenshtein"
)

// Nearest returns the known word that word is most likely a slip for.
func Nearest(word string, known iter.Seq[string]) (string, bool) {
	word = strings.ToLower(word)
	best, bestDistance := "", min(len(word)/4, 2)+1
	for candidate := range known {
		distance := slips(word, strings.ToLower(candidate), bestDistance)
		if distance == 1 && len(word) == 3 && hasLettersOf(candidate, word) {
			distance = 0
		}
		if distance < bestDistance || distance == bestDistance && candidate < best {
			best, bestDistance = candidate, distance
		}
	}
	return best, best != ""
}

// hasLettersOf is for a word so short that a changed letter would make another word: only a dropped or
// doubled one, or two swapped, count as a slip.
func hasLettersOf(candidate, word string) bool {
	return strings.Trim(word, candidate) == "" && (len(candidate) > len(word) || strings.Trim(candidate, word) == "")
}

// DidYouMean gives advice for a misspelt word, or "" if nothing is near it.
func DidYouMean(word string, known iter.Seq[string]) string {
	if nearest, ok := Nearest(word, known); ok {
		return fmt.Sprintf("did you mean %q?", nearest)
	}
	return ""
}

// slips is the edit distance, but two swapped neighbours count as one. It may stop above limit.
func slips(a, b string, limit int) int {
	if len(a) > len(b)+limit || len(b) > len(a)+limit {
		return limit + 1
	}
	for i := 0; len(a) == len(b) && i+1 < len(a); i++ {
		if a[i] != b[i] {
			if a[i] == b[i+1] && a[i+1] == b[i] && a[i+2:] == b[i+2:] {
				return 1
			}
			break
		}
	}
	return levenshtein.Distance(a, b, nil)
}
