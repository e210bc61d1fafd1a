package secret

import "strings"

// shortestWord spares single characters, which every text holds as a word.
const shortestWord = 2

func (s *Set) addWord(word string, level Level) {
	if len(word) < shortestWord || len(word) >= shortestMarked {
		return
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.words == nil {
		s.words = map[string]Level{}
	}
	s.words[word] = max(s.words[word], level)
}

func (s *Set) maskWords(text string, from Level) string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for word, level := range s.words {
		if level >= from && strings.Contains(text, word) {
			text = maskWord(text, word)
		}
	}
	return text
}

// maskWord masks word wherever no letter or digit adjoins it.
func maskWord(text, word string) string {
	joins := func(i int) bool {
		return i >= 0 && i < len(text) && ('0' <= text[i] && text[i] <= '9' || 'a' <= text[i]|0x20 && text[i]|0x20 <= 'z')
	}
	var masked strings.Builder
	for i := 0; i < len(text); {
		if strings.HasPrefix(text[i:], word) && !joins(i-1) && !joins(i+len(word)) {
			masked.WriteString(Mask)
			i += len(word)
		} else {
			masked.WriteByte(text[i])
			i++
		}
	}
	return masked.String()
}
