//go:build unix

package config

func programData() string { return "" }
