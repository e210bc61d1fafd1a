// Package manual tests the project's Markdown files.
package manual
