package packages

import (
	"cmp"
	"strings"
)

func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }

// span cuts text after its leading bytes of one kind.
func span(text string, is func(byte) bool) (head, rest string) {
	n := 0
	for n < len(text) && is(text[n]) {
		n++
	}
	return text[:n], text[n:]
}

// compareNumbers orders runs of digits of any length.
func compareNumbers(a, b string) int {
	a, b = strings.TrimLeft(a, "0"), strings.TrimLeft(b, "0")
	return cmp.Or(cmp.Compare(len(a), len(b)), strings.Compare(a, b))
}

func splitEpoch(version string) (epoch, rest string) {
	if epoch, rest = span(version, isDigit); epoch != "" && strings.HasPrefix(rest, ":") {
		return epoch, rest[1:]
	}
	return "", version
}

// splitVersion parts [epoch:]upstream[-release].
func splitVersion(version string) (epoch, upstream, release string) {
	epoch, upstream = splitEpoch(version)
	if at := strings.LastIndexByte(upstream, '-'); at >= 0 {
		return epoch, upstream[:at], upstream[at+1:]
	}
	return epoch, upstream, ""
}

// compareDebian follows deb-version(7). As for dpkg, no version at all is the earliest.
func compareDebian(a, b string) int {
	if a == "" || b == "" {
		return strings.Compare(a, b)
	}
	epochA, upstreamA, releaseA := splitVersion(a)
	epochB, upstreamB, releaseB := splitVersion(b)
	return cmp.Or(compareNumbers(epochA, epochB), compareDebianPart(upstreamA, upstreamB), compareDebianPart(releaseA, releaseB))
}

func compareDebianPart(a, b string) int {
	for a != "" || b != "" {
		if weightA, weightB := debianWeight(a), debianWeight(b); weightA != weightB {
			return cmp.Compare(weightA, weightB)
		} else if weightA != 0 {
			a, b = a[1:], b[1:]
			continue
		}
		var numberA, numberB string
		numberA, a = span(a, isDigit)
		numberB, b = span(b, isDigit)
		if order := compareNumbers(numberA, numberB); order != 0 {
			return order
		}
	}
	return 0
}

// debianWeight ranks the first byte: a tilde, then a digit or the end, then letters, then the rest.
func debianWeight(text string) int {
	switch {
	case text == "" || isDigit(text[0]):
		return 0
	case text[0] == '~':
		return -1
	case isLetter(text[0]):
		return int(text[0])
	}
	return int(text[0]) + 256
}

// compareRPM follows rpm-version(7). As for Salt, a version with no release equals any release of it.
func compareRPM(a, b string) int {
	epochA, upstreamA, releaseA := splitVersion(a)
	epochB, upstreamB, releaseB := splitVersion(b)
	if releaseA == "" || releaseB == "" {
		releaseA, releaseB = "", ""
	}
	return cmp.Or(compareNumbers(epochA, epochB), compareRPMPart(upstreamA, upstreamB), compareRPMPart(releaseA, releaseB))
}

// The kinds of segment in an RPM version, from the oldest.
const (
	rpmTilde = iota
	rpmEnd
	rpmCaret
	rpmLetters
	rpmDigits
)

func rpmSegment(text string) (kind int, segment, rest string) {
	_, text = span(text, func(c byte) bool { return !isDigit(c) && !isLetter(c) && c != '~' && c != '^' })
	switch {
	case text == "":
		return rpmEnd, "", ""
	case text[0] == '~':
		return rpmTilde, "", text[1:]
	case text[0] == '^':
		return rpmCaret, "", text[1:]
	case isDigit(text[0]):
		segment, rest = span(text, isDigit)
		return rpmDigits, segment, rest
	}
	segment, rest = span(text, isLetter)
	return rpmLetters, segment, rest
}

func compareRPMPart(a, b string) int {
	for a != "" || b != "" {
		kindA, segmentA, restA := rpmSegment(a)
		kindB, segmentB, restB := rpmSegment(b)
		within := strings.Compare
		if kindA == rpmDigits {
			within = compareNumbers
		}
		if order := cmp.Or(cmp.Compare(kindA, kindB), within(segmentA, segmentB)); order != 0 {
			return order
		}
		a, b = restA, restB
	}
	return 0
}
