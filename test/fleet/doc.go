// Package fleet tests a master and its minions as separate processes, over TLS on loopback.
package fleet
