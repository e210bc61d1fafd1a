// Package formats opens what earlier releases have stored, with today's programs. Each archive in testdata was written
// by the programs of its day, and is never changed. Its keys were made for it, and guard nothing. See docs/formats.md.
package formats
